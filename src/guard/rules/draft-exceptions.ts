import { canonicalJson, exceededLimit } from '../../util/index.ts';
import { createRedactor } from '../../util/secrets/index.ts';
import type { CallFacts } from './call-facts.ts';
import type { Objection } from './objection.ts';
import type { RuleId } from './rule.ts';
import { isLiftedBy } from './table.ts';
import type { Decision } from '../types.ts';
import { argumentOf, lifts, PASSING_RULES } from './exceptions.ts';

const MOST_ENTRIES = 20;
const LONGEST_VALUE = 300;
const DRAFT_LIMITS = { characters: 4000, depth: 32 };

/** The arguments do not show what these would let through: any number of calls, any definition, any program. */
const NEVER_DRAFTED: readonly RuleId[] = [
  'constrain.call-limit',
  'constrain.tool-changed',
  'verify.unreadable-command',
];

/** A draft is pasted into a policy, which is committed and shared. */
function hasSecret({ call, operations, runtime }: CallFacts, values: string[]): boolean {
  const shown = [call.args, values];
  const hidden = createRedactor(() => '').json(shown);
  const text = [canonicalJson(call.args).replace(/\\[nrt"]/g, ' '), ...values].join('\n');
  return (
    operations.some(({ operation }) => operation.values.some(({ kind }) => kind === 'credential')) ||
    canonicalJson(hidden) !== canonicalJson(shown) ||
    runtime.state.history.restricted.inText(text).length > 0
  );
}

/** Entries that lift these objections for this very call, and for no other. Undefined if there are none. */
export function draftExceptions(objections: Objection[], facts: CallFacts): Decision['exceptions'] {
  const { tool, args } = facts.call;
  const lasting = objections.filter(({ rule }) => !PASSING_RULES.includes(rule));
  const entries = new Map<string, NonNullable<Decision['exceptions']>[number]>();
  if (exceededLimit(args, DRAFT_LIMITS)) return undefined;
  for (const objection of lasting) {
    const { rule, command, evidence } = objection;
    const argument = argumentOf(objection)?.trim() || undefined;
    const value = (command?.text ?? evidence?.value)?.trim() || undefined;
    const entry = { rule, tool, argument, value, args };
    // Outside `args` a `*` is a wildcard.
    const isExact = ![tool, argument, value].join().includes('*') && (value ?? '').length <= LONGEST_VALUE;
    const isLiftable = isLiftedBy(rule, 'exception') && !NEVER_DRAFTED.includes(rule);
    if (!isExact || !isLiftable || !lifts(entry, objection, facts)) return undefined;
    entries.set(JSON.stringify([rule, argument, value]), entry);
  }
  const drafted = [...entries.values()];
  const values = drafted.flatMap(({ value }) => value ?? []);
  if (drafted.length === 0 || drafted.length > MOST_ENTRIES || hasSecret(facts, values)) return undefined;
  // The session keeps the call's own arguments, and the caller may edit these.
  return drafted.map((entry) => ({ ...entry, args: structuredClone(args) }));
}
