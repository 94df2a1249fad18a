import { canonicalJson, quoteLongIntegers } from '../../util/index.ts';
import { matchesWildcard, type PolicyException } from '../policy/index.ts';
import type { Objection } from './all-rules.ts';
import type { CallFacts } from './call-facts.ts';

/** A long integer is text in a policy file and in a call that came as JSON, but a number in one that came as an object. */
const exactJson = (value: unknown): string => quoteLongIntegers(canonicalJson(value));
const isSame = (a: unknown, b: unknown): boolean => exactJson(a) === exactJson(b);

export const argumentOf = ({ evidence, command }: Objection): string | undefined =>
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

export function lifts(exception: PolicyException, objection: Objection, facts: CallFacts): boolean {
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
