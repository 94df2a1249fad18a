import type { ArgumentLimits, SettledPolicy } from '../guard/index.ts';
import { type Document, warn } from '../util/files/index.ts';
import { fieldAt, type Path } from '../util/index.ts';

type Option = NonNullable<ArgumentLimits['oneOf']>[number];

function formsOf(option: Option, path: Path, { verbatim, locate }: Document): Option[] {
  const digits = typeof option === 'number' ? fieldAt(verbatim(), path) : undefined;
  if (typeof digits !== 'string') return [option];
  // It has lost digits as a number, and would allow its neighbours.
  if (/^[+-]?\d+$/.test(digits) && !Number.isSafeInteger(option)) return [digits];
  if (!/^-?(?:0|[1-9]\d*)\.\d*$/.test(digits))
    warn(locate(path), `${digits} also allows ${option}. Put it in quotes, or write ${option}.`);
  return [option, digits];
}

/** A tool may take 19.90 as a number or as text, so a `oneOf` that lists it without quotes gets both. */
export function withListedNumbers(policy: SettledPolicy, document: Document): SettledPolicy {
  const tools = structuredClone(policy.tools);
  for (const [tool, { args = {} }] of Object.entries(tools)) {
    for (const [argument, limits] of Object.entries(args)) {
      const at = ['guard', 'tools', tool, 'args', argument, 'oneOf'];
      limits.oneOf &&= limits.oneOf.flatMap((option, index) => formsOf(option, [...at, index], document));
    }
  }
  return { ...policy, tools };
}
