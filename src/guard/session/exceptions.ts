import { matchesWildcard } from '../policy/match.ts';
import type { CallFacts } from '../rules/call-facts.ts';
import type { Objection } from '../rules/objection.ts';
import type { RuleId } from '../rules/rule.ts';
import { isLiftedBy } from '../rules/table.ts';
import type { Decision } from '../types.ts';

/** These follow from earlier calls, and end by themselves. */
export const PASSING_RULES: readonly RuleId[] = [
  'constrain.ceiling',
  'constrain.token',
  'inform.unread-content',
];
const MOST_ENTRIES = 20;

const argumentOf = ({ evidence, command }: Objection): string | undefined =>
  (evidence?.argument ?? command?.argument)?.replace(/\[\d+\]/g, '');

/** A pattern is matched against each simple command, so `npm test*` says nothing of what follows a `;`. */
function matchesValue(
  pattern: string,
  { rule, evidence, command }: Objection,
  { call, runtime }: CallFacts,
): boolean {
  const isWholeArgument = command !== undefined && Object.values(call.args).includes(pattern);
  if (isWholeArgument || rule === 'verify.unreadable-command') return isWholeArgument;
  const { workspace } = runtime.state.history;
  const value = evidence?.value;
  const isValue =
    value !== undefined &&
    (matchesWildcard(pattern, value) ||
      (value.includes('/') && matchesWildcard(workspace.resolve(pattern), value)));
  return isValue || (command !== undefined && matchesWildcard(pattern, command.text));
}

export function isExcepted(objection: Objection, facts: CallFacts): boolean {
  const matches = (pattern: string | undefined, text: string | undefined): boolean =>
    pattern === undefined || (text !== undefined && matchesWildcard(pattern, text));
  const [outer, ...inner] = facts.calls.map(({ call }) => call.tool);
  return facts.runtime.settings.policy.exceptions.some(
    ({ rule, tool, argument, value }) =>
      rule === objection.rule &&
      (matches(tool, outer) || (inner.length > 0 && inner.every((name) => matches(tool, name)))) &&
      matches(argument, argumentOf(objection)) &&
      (value === undefined || matchesValue(value, objection, facts)),
  );
}

/** The narrowest entries that lift these objections, unless one would be wide: a `*` is a wildcard, and so is a value cut short. */
export function exceptionsFor(
  objections: Objection[],
  { call, calls, operations }: CallFacts,
): Decision['exceptions'] {
  const tool = calls.length === 2 ? (calls[1]?.call.tool ?? call.tool) : call.tool;
  const entries = objections
    .filter(({ rule }) => !PASSING_RULES.includes(rule))
    .map((objection) => ({
      rule: objection.rule,
      tool,
      argument: argumentOf(objection),
      value: objection.command?.text ?? objection.evidence?.value,
    }));
  const distinct = [...new Map(entries.map((entry) => [JSON.stringify(entry), entry])).values()];
  const isNarrow = distinct.every(
    ({ rule, argument = '', value = '' }) =>
      isLiftedBy(rule, 'exception') &&
      rule !== 'verify.unreadable-command' &&
      value.length <= 300 &&
      !/\*|…$/.test(tool + argument + value),
  );
  // An entry with no value would lift the rule for every command of the tool.
  const runsCommands = operations.some(({ command }) => command);
  const isForAnyCommand =
    runsCommands && objections.some(({ rule, command }) => rule === 'constrain.strict' && !command);
  return isNarrow && !isForAnyCommand && distinct.length > 0 && distinct.length <= MOST_ENTRIES
    ? distinct
    : undefined;
}
