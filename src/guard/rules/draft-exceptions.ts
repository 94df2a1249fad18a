import { canonicalJson, exceededLimit } from '../../util/index.ts';
import { createRedactor } from '../../util/secrets/index.ts';
import { isLiftedBy, type Objection, type RuleId, ruleById } from './all-rules.ts';
import type { CallFacts } from './call-facts.ts';
import { argumentOf, lifts } from './exceptions.ts';

/** An entry for a policy's `exceptions`. */
export interface DraftException {
  rule: RuleId;
  tool: string;
  argument?: string;
  value?: string;
  args: Record<string, unknown>;
}

const MAX_DRAFT_ENTRIES = 20;
const MAX_DRAFT_VALUE_LENGTH = 300;
const DRAFT_LIMITS = { characters: 4000, depth: 32 };

/** A draft is pasted into a policy that is committed and shared, so it must not contain a secret. */
function hasSecret({ call, operations, session }: CallFacts, values: string[]): boolean {
  const shown = [call.args, values];
  const hidden = createRedactor(() => '').json(shown);
  const text = [canonicalJson(call.args).replace(/\\[nrt"]/g, ' '), ...values].join('\n');
  return (
    operations.some(({ operation }) => operation.values.some(({ kind }) => kind === 'credential')) ||
    canonicalJson(hidden) !== canonicalJson(shown) ||
    session.history.restricted.inText(text).length > 0
  );
}

/** Entries that lift these objections for exactly this call. Undefined if there are none. */
export function draftExceptions(objections: Objection[], facts: CallFacts): DraftException[] | undefined {
  const { tool, args } = facts.call;
  const lasting = objections.filter(({ rule }) => !ruleById(rule).isTemporary);
  const entries = new Map<string, DraftException>();
  if (exceededLimit(args, DRAFT_LIMITS)) return undefined;
  for (const objection of lasting) {
    const { rule, command, evidence } = objection;
    const argument = argumentOf(objection)?.trim() || undefined;
    const value = (command?.text ?? evidence?.value)?.trim() || undefined;
    const entry = { rule, tool, argument, value, args };
    // Outside `args` a `*` is a wildcard.
    const isExact =
      ![tool, argument, value].join().includes('*') && (value ?? '').length <= MAX_DRAFT_VALUE_LENGTH;
    const isLiftable = isLiftedBy(rule, 'exception') && !ruleById(rule).hasNoSuggestedException;
    if (!isExact || !isLiftable || !lifts(entry, objection, facts)) return undefined;
    entries.set(JSON.stringify([rule, argument, value]), entry);
  }
  const drafted = [...entries.values()];
  const values = drafted.flatMap(({ value }) => value ?? []);
  if (drafted.length === 0 || drafted.length > MAX_DRAFT_ENTRIES || hasSecret(facts, values))
    return undefined;
  // The session keeps the call's own arguments, and the caller may edit these.
  return drafted.map((entry) => ({ ...entry, args: structuredClone(args) }));
}
