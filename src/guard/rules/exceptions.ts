import { canonicalJson, exceededLimit, quoteLongIntegers } from '../../util/index.ts';
import { createRedactor } from '../../util/secrets/index.ts';
import { matchesWildcard, type PolicyException } from '../policy/index.ts';
import { isLiftedBy, type Objection, type RuleId, ruleById } from './all-rules.ts';
import type { CallFacts } from './call-facts.ts';

/** A long integer is text in a policy file and in a call that came as JSON, but a number in one that came as an object. */
const exactJson = (value: unknown): string => quoteLongIntegers(canonicalJson(value));
const isSame = (a: unknown, b: unknown): boolean => exactJson(a) === exactJson(b);

const argumentOf = ({ evidence, command }: Objection): string | undefined =>
  (evidence?.argument ?? command?.argument)?.replace(/\[\d+\]/g, '');

/** A pattern is matched against each command of a shell line, so `npm test*` does not cover what follows a `;`. */
function matchesValue(
  pattern: string,
  { rule, evidence, command }: Objection,
  { call, session }: CallFacts,
): boolean {
  const isWholeArgument = command !== undefined && Object.values(call.args).includes(pattern);
  if (isWholeArgument || rule === 'verify.unreadable-command') return isWholeArgument;
  const { workspace } = session.history;
  const value = evidence?.value;
  const isValue =
    value !== undefined &&
    (matchesWildcard(pattern, value) ||
      (value.includes('/') && matchesWildcard(workspace.resolve(pattern), value)));
  return isValue || (command !== undefined && matchesWildcard(pattern, command.text));
}

/** Whether the same arguments may now do something else, or pay a second time. */
function differsFromItsArguments({ call, operations, session }: CallFacts): boolean {
  const { workspace } = session.history;
  const hasMoved = workspace.cwd !== undefined && !workspace.isRoot(workspace.cwd);
  const wasMade = (): boolean =>
    session.effects.some((past) => past.call.tool === call.tool && isSame(past.call.args, call.args));
  return operations.some(
    ({ operation: { effect, command, inputs } }) =>
      (hasMoved && command !== undefined) ||
      inputs.some(({ kind, text }) => kind === 'file' && workspace.fileAt(text) !== undefined) ||
      ((effect === 'pay' || effect === 'order') && wasMade()),
  );
}

function lifts(exception: PolicyException, objection: Objection, facts: CallFacts): boolean {
  const { rule, tool, argument, value, args } = exception;
  const matches = (pattern: string | undefined, text: string | undefined): boolean =>
    pattern === undefined || (text !== undefined && matchesWildcard(pattern, text));
  const isCall = ({ call }: CallFacts['calls'][number]): boolean =>
    matches(tool, call.tool) && (args === undefined || isSame(args, call.args));
  const [outer, ...inner] = facts.calls;
  return (
    rule === objection.rule &&
    ((outer !== undefined && isCall(outer)) || (inner.length > 0 && inner.every(isCall))) &&
    matches(argument, argumentOf(objection)) &&
    (value === undefined || matchesValue(value, objection, facts)) &&
    (args === undefined || !differsFromItsArguments(facts))
  );
}

export function isExcepted(objection: Objection, facts: CallFacts): boolean {
  return facts.policy.exceptions.some((exception) => lifts(exception, objection, facts));
}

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
