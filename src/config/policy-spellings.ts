import type { SettledPolicy } from '../guard/index.ts';
import { warn } from '../util/files/index.ts';
import { distinct } from '../util/index.ts';

// An accent is part of its letter as people type it, and a character of its own in a name copied from macOS.

/**
 * A denial, or a confidential source, covers both forms. Any other entry with separate accents also covers the usual form, which may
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
  const bothForms = (entry: string): string[] => [entry.normalize('NFC'), entry.normalize('NFD')];
  const accessList = <List extends SettledPolicy['commands']>(list: List): List => ({
    ...list,
    allow: extended(list.allow, withUsual),
    deny: extended(list.deny, bothForms),
  });
  const tools = Object.entries(policy.tools).flatMap(([name, tool]) =>
    (Object.hasOwn(policy.tools, name.normalize()) ? [name] : withUsual(name)).map((form) => [form, tool]),
  );
  return {
    ...policy,
    tools: Object.fromEntries(tools),
    trustedSources: extended(policy.trustedSources, withUsual),
    confidentialSources: extended(policy.confidentialSources, bothForms),
    destinations: accessList(policy.destinations),
    paths: accessList(policy.paths),
    commands: accessList(policy.commands),
  };
}
