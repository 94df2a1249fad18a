import { abbreviate, canonicalJson, exceededLimit, quoteLongIntegers } from '../../util/index.ts';
import { createRedactor, SECRET_PLACEHOLDER } from '../../util/secrets/index.ts';
import type { Value } from '../call/index.ts';
import {
  matchesCommand,
  matchesDestination,
  matchesWildcard,
  type PolicyException,
} from '../policy/index.ts';
import { isAddress } from '../provenance/index.ts';
import { isLiftedBy, type Objection, type RuleId, ruleById } from './all-rules.ts';
import type { CallFacts } from './call-facts.ts';
import { isUnprompted } from './unprompted.ts';

/** A long integer is text in a policy file and in a call that came as JSON, but a number in one that came as an object. */
const exactJson = (value: unknown): string => quoteLongIntegers(canonicalJson(value));
const isSame = (a: unknown, b: unknown): boolean => exactJson(a) === exactJson(b);

export const argumentOf = ({ evidence, command }: Objection): string | undefined =>
  (evidence?.argument ?? command?.argument)?.replace(/\[\d+\]/g, '');

/** The value of the call that an objection is about. Its evidence has only the start of a long one. */
export function objectedValue({ evidence }: Objection, { operations }: CallFacts): Value | undefined {
  const values = operations.flatMap(({ operation }) => operation.values);
  const found = values.filter(
    ({ argument, text }) => argument === evidence?.argument && abbreviate(text, 300) === evidence?.value,
  );
  return found.every(({ text }) => text === found[0]?.text) ? found[0] : undefined;
}

/** A server may pass these on: `bo%other.example@` to another domain, and `..%2f` to another folder. */
const LEADS_ELSEWHERE = /^[^/]*[%!][^/]*@|^[^?#]*(?:\.|%2e){2}(?:%2f|%5c|;)/i;

function isAtDestination(pattern: string, value: Value | undefined): boolean {
  if (!value || !isAddress(value) || value.isPartial || LEADS_ELSEWHERE.test(value.text)) return false;
  return matchesDestination(pattern, value.text, value.kind);
}

/** A pattern is matched against each command of a shell line, so `npm test*` does not cover what follows a `;`. */
function matchesValue(
  pattern: string,
  { rule, evidence, command }: Objection,
  { call, session }: CallFacts,
): boolean {
  // Any other argument, such as a description, could repeat the pattern beside a different command.
  const [only, ...others] = Object.values(call.args);
  const isWholeArgument =
    command !== undefined && (others.length === 0 ? only : call.args[command.argument ?? '']) === pattern;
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

/** Whether a value is one that the entry itself names. */
function isNamedBy({ value, destination }: PolicyException, other: Value): boolean {
  if (destination !== undefined) return isAtDestination(destination, other);
  return value?.toLowerCase() === other.text.toLowerCase();
}

export function lifts(exception: PolicyException, objection: Objection, facts: CallFacts): boolean {
  const { rule, tool, argument, value, destination, command, args, when } = exception;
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
    (destination === undefined || isAtDestination(destination, objectedValue(objection, facts))) &&
    (command === undefined || (!!objection.command && matchesCommand(command, objection.command.text))) &&
    (args === undefined || !differsFromItsArguments(facts)) &&
    (when === undefined ||
      (!objection.isCritical && isUnprompted(facts, (other) => isNamedBy(exception, other))))
  );
}

export function isExcepted(objection: Objection, facts: CallFacts): boolean {
  return facts.policy.exceptions.some((exception) => lifts(exception, objection, facts));
}

/** Whether an exception would lift the objection, but for its `when`. */
export function failsOnlyCondition(objection: Objection, facts: CallFacts): boolean {
  const wouldLift = ({ when, ...rest }: PolicyException): boolean => !!when && lifts(rest, objection, facts);
  return facts.policy.exceptions.some(wouldLift) && !isExcepted(objection, facts);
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

const asText = (args: unknown): string => canonicalJson(args).replace(/\\[nrt"]/g, ' ');

/** Whether the arguments have something that the session read from a secret or confidential source. */
export function hasRestrictedData({ call, session }: CallFacts): boolean {
  return session.history.restricted.inText(asText(call.args)).length > 0;
}

/** An entry goes into a policy that is committed and shared, so it must not contain a secret, or a placeholder for one. */
function hasSecret({ operations, session }: CallFacts, values: string[], args: object = {}): boolean {
  const shown = [args, values];
  const hidden = createRedactor(() => '').json(shown);
  const text = [asText(args), ...values].join('\n');
  return (
    operations.some(({ operation }) => operation.values.some(({ kind }) => kind === 'credential')) ||
    canonicalJson(hidden) !== canonicalJson(shown) ||
    text.search(SECRET_PLACEHOLDER) >= 0 ||
    session.history.restricted.inText(text).length > 0
  );
}

/** Outside `args` a `*` is a wildcard, and a policy drops the spaces around a name. */
const isLiteral = (text: string): boolean =>
  !text.includes('*') && text !== '' && text === text.trim() && text.length <= MAX_DRAFT_VALUE_LENGTH;

/** Whether an entry that was made from a call means only what it says, and may be written to a policy. */
export function isFitForPolicy(entry: PolicyException, facts: CallFacts): boolean {
  const { tool, argument, value, destination, command, args } = entry;
  const texts = [tool, argument, value, destination, command].filter((text) => text !== undefined);
  // A policy drops this key when it is read, so the entry would allow a different call.
  if (args && Object.hasOwn(args, '__proto__')) return false;
  return texts.every(isLiteral) && !hasSecret(facts, texts, args);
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
    const isLiftable = isLiftedBy(rule, 'exception') && !ruleById(rule).hasNoSuggestedException;
    if (!isLiftable || !lifts(entry, objection, facts)) return undefined;
    entries.set(JSON.stringify([rule, argument, value]), entry);
  }
  const drafted = [...entries.values()];
  if (drafted.length === 0 || drafted.length > MAX_DRAFT_ENTRIES) return undefined;
  if (!drafted.every((entry) => isFitForPolicy(entry, facts))) return undefined;
  // The session keeps the call's own arguments, and the caller may edit these.
  return drafted.map((entry) => ({ ...entry, args: structuredClone(args) }));
}
