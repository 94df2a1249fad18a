import type { ArgumentLimits, ResolvedPolicy } from '../guard/index.ts';
import { type ParsedDocument, warn } from '../util/files/index.ts';
import { distinct, fieldAt, type KeyPath } from '../util/index.ts';

// Extends a policy's entries to the other ways in which a call may spell the same value.

type Option = NonNullable<ArgumentLimits['oneOf']>[number];

/** A tool may take 19.90 as a number or as text, so a `oneOf` that lists it without quotes allows both. */
function numberForms(option: Option, path: KeyPath, { verbatim, locate }: ParsedDocument): Option[] {
  const digits = typeof option === 'number' ? fieldAt(verbatim(), path) : undefined;
  if (typeof digits !== 'string') return [option];
  // As a number it has been rounded, and would allow nearby integers too.
  if (/^[+-]?\d+$/.test(digits) && !Number.isSafeInteger(option)) return [digits];
  if (!/^-?(?:0|[1-9]\d*)\.\d*$/.test(digits))
    warn(locate(path), `${digits} also allows ${option}. Put it in quotes, or write ${option}.`);
  return [option, digits];
}

export function withNumberForms(policy: ResolvedPolicy, document: ParsedDocument): ResolvedPolicy {
  const tools = structuredClone(policy.tools);
  for (const [tool, { args = {} }] of Object.entries(tools)) {
    for (const [argument, limits] of Object.entries(args)) {
      const path = ['guard', 'tools', tool, 'args', argument, 'oneOf'];
      limits.oneOf &&= limits.oneOf.flatMap((option, index) =>
        numberForms(option, [...path, index], document),
      );
    }
  }
  return { ...policy, tools };
}

/**
 * A typed accent is part of its letter (NFC), and one in a name copied from macOS is a separate character (NFD). A deny
 * entry or a confidential source covers both. Any other NFD entry also covers NFC, with a warning as it allows more.
 */
export function withAccentForms(policy: ResolvedPolicy, file: string): ResolvedPolicy {
  function withNfc(entry: string): string[] {
    if (entry === entry.normalize()) return [entry];
    warn(file, `"${entry}" has its accents as separate characters. It also covers the usual spelling.`);
    return [entry, entry.normalize()];
  }
  const bothForms = (entry: string): string[] => [entry.normalize('NFC'), entry.normalize('NFD')];
  const extend = (entries: string[], formsOf: (entry: string) => string[]): string[] => {
    const written = new Set(entries);
    return [...entries, ...distinct(entries.flatMap(formsOf)).filter((form) => !written.has(form))];
  };
  const accessList = <List extends ResolvedPolicy['commands']>(list: List): List => ({
    ...list,
    allow: extend(list.allow, withNfc),
    deny: extend(list.deny, bothForms),
  });
  const tools = Object.entries(policy.tools).flatMap(([name, tool]) =>
    (Object.hasOwn(policy.tools, name.normalize()) ? [name] : withNfc(name)).map((form) => [form, tool]),
  );
  return {
    ...policy,
    tools: Object.fromEntries(tools),
    trustedSources: extend(policy.trustedSources, withNfc),
    confidentialSources: extend(policy.confidentialSources, bothForms),
    destinations: accessList(policy.destinations),
    paths: accessList(policy.paths),
    commands: accessList(policy.commands),
  };
}
