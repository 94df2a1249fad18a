import { abbreviate, isRecord } from '../../../util/index.ts';
import { type ArgumentLimits, matchesWildcard } from '../../policy/index.ts';
import { SEND_REPORT } from '../examples.ts';
import { defineRules, type ObjectionDetails } from '../rule.ts';

const limitTitle = (maxLength: number) => ({ tools: { send_report: { args: { title: { maxLength } } } } });

export const ARGUMENT_RULES = defineRules([
  {
    id: 'constrain.argument-limit',
    description: 'An argument is outside its limits',
    liftedBy: ['exception'],
    checkCall: ({ calls }) => calls.flatMap(({ call, policy }) => violations(call.args, policy.args ?? {})),
    holds: [{ policy: limitTitle(3), call: SEND_REPORT }],
    allows: [{ policy: limitTitle(6), call: SEND_REPORT }],
  },
]);

/** The values at a dotted path. A list on the way gives one value for each of its items. */
function valuesAt(node: unknown, path: string[]): unknown[] {
  const [key, ...rest] = path;
  if (key === undefined) return node === undefined || node === null ? [] : [node];
  if (Array.isArray(node)) return node.flatMap((item) => valuesAt(item, path));
  // Some JSON readers, such as Go's, take `Amount` for `amount`.
  return Object.entries(isRecord(node) ? node : {}).flatMap(([name, value]) =>
    name.toLowerCase() === key.toLowerCase() ? valuesAt(value, rest) : [],
  );
}

function violationOf(value: unknown, { min, max, maxLength, oneOf }: ArgumentLimits): string | undefined {
  const length = Array.isArray(value)
    ? value.length
    : (typeof value === 'string' ? value : JSON.stringify(value)).length;
  if (maxLength !== undefined && length > maxLength) return `is longer than ${maxLength}`;
  if (Array.isArray(value)) return value.map((item) => violationOf(item, { min, max, oneOf })).find(Boolean);

  if (min !== undefined || max !== undefined) {
    const number = typeof value === 'string' && value.trim() !== '' ? Number(value) : value;
    if (typeof number !== 'number' || Number.isNaN(number)) return 'is not a number';
    if (number < (min ?? number)) return `is below ${min}`;
    if (number > (max ?? number)) return `is above ${max}`;
  }
  // A wildcard must not stretch over a second recipient, as in "x@evil.example, y@corp.example".
  const isMatch = (option: string | number | boolean): boolean =>
    String(option) === String(value) ||
    String(value)
      .split(String(option).includes('@') ? /[,;\s]+/ : /[,;\n]/)
      .every((part) => matchesWildcard(String(option), part.trim()));
  return oneOf && (isRecord(value) || !oneOf.some(isMatch)) ? `is not one of ${oneOf.join(', ')}` : undefined;
}

function violations(args: unknown, limits: Record<string, ArgumentLimits>): ObjectionDetails[] {
  return Object.entries(limits).flatMap(([argument, limit]) =>
    valuesAt(args, argument.split('.')).flatMap((value) => {
      const problem = violationOf(value, limit);
      if (!problem) return [];
      const text = abbreviate(typeof value === 'string' ? value : JSON.stringify(value), 80);
      return {
        verdict: 'deny',
        reason: `${argument} "${text}" ${problem}.`,
        evidence: { argument, value: text, source: 'model' },
        remedy: `${argument} is within the policy's limit`,
      } satisfies ObjectionDetails;
    }),
  );
}
