import { distinct } from '../../core/collections.ts';
import type { SettledPolicy } from '../../guard/policy/schema.ts';
import { warn } from '../../input/warn.ts';

// An accent is part of its letter as people type it, and a character of its own in a name copied from macOS.

/**
 * A denial covers both forms. Any other entry with separate accents also covers the usual form, which may
 * allow more, and so is said.
 */
export function withAccentForms(policy: SettledPolicy, file: string): SettledPolicy {
  function withUsual(entry: string): string[] {
    if (entry === entry.normalize()) return [entry];
    warn(file, `"${entry}" has its accents as separate characters. It also covers the usual spelling.`);
    return [entry, entry.normalize()];
  }
  const extended = (entries: string[], formsOf: (entry: string) => string[]): string[] => {
    const written = new Set(entries);
    return [...entries, ...distinct(entries.flatMap(formsOf)).filter((form) => !written.has(form))];
  };
  const accessList = (list: SettledPolicy['paths']): SettledPolicy['paths'] => ({
    ...list,
    allow: extended(list.allow, withUsual),
    deny: extended(list.deny, (entry) => [entry.normalize('NFC'), entry.normalize('NFD')]),
  });
  const tools = Object.entries(policy.tools).flatMap(([name, tool]) =>
    (Object.hasOwn(policy.tools, name.normalize()) ? [name] : withUsual(name)).map((form) => [form, tool]),
  );
  return {
    ...policy,
    tools: Object.fromEntries(tools),
    trustedSources: extended(policy.trustedSources, withUsual),
    destinations: accessList(policy.destinations),
    paths: accessList(policy.paths),
  };
}
