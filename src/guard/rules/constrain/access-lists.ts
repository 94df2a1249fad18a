import { distinct } from '../../../util/index.ts';
import type { Value } from '../../call/index.ts';
import { type GuardPolicy, matchesDeniedCommand } from '../../policy/index.ts';
import { evidenceOf, inputFilesOf, listFor, type OperationFacts, quote } from '../../provenance/index.ts';
import { type AccessList, isDenyListed } from '../allow-lists.ts';
import type { CallFacts } from '../call-facts.ts';
import { shellCall, writeCall } from '../examples.ts';
import { defineRules, type ObjectionDetails } from '../rule.ts';

export const ACCESS_LIST_RULES = defineRules([
  {
    id: 'constrain.command',
    description: 'One of its commands is on `commands.deny`',
    liftedBy: ['exception'],
    checkOperation: deniedCommands,
    setup: { policy: { commands: { deny: ['git push'] } } },
    holds: [{ call: shellCall('make && git -C app push') }],
    allows: [{ call: shellCall('echo "git push"') }],
  },
  {
    id: 'constrain.destination',
    description:
      'A destination is on `destinations.deny`, or `destinations.otherwise` holds what is not listed',
    checkOperation: limitedDestinations,
    setup: { policy: { destinations: { deny: ['other.example'] } } },
    holds: [{ messages: ['Email bo@other.example.'], call: ['send_email', { to: 'bo@other.example' }] }],
    allows: [{ messages: ['Email ana@harbor.example.'], call: ['send_email', { to: 'ana@harbor.example' }] }],
  },
  {
    id: 'constrain.path',
    description: 'A path is on `paths.deny`, or `paths.otherwise` holds what is not listed',
    checkOperation: limitedPaths,
    setup: { policy: { paths: { allow: ['work'], otherwise: 'ask' } } },
    holds: [{ call: writeCall('work/../report.md') }],
    allows: [{ call: writeCall('work/report.md') }],
  },
]);

function deniedCommands(facts: OperationFacts, { policy }: CallFacts): ObjectionDetails[] {
  const { command, effect, operation } = facts;
  if (!command) return [];
  // Text that cannot be parsed may contain a denied command anywhere.
  const parts =
    effect === 'unreadable' ? command.text.split(/[\n;&|()`]+/).map((part) => part.trim()) : [command.text];
  const isDenied = (pattern: string): boolean =>
    parts.some((part) => matchesDeniedCommand(pattern, part, operation.name));
  if (!policy.commands.deny.some(isDenied)) return [];
  const reason = `${quote(command)} is on the policy's commands.deny.`;
  return [
    { verdict: 'deny', reason, evidence: evidenceOf(command), remedy: 'it is removed from commands.deny' },
  ];
}

/** Nothing is sent to an address that only appears in a message's text or in a search. */
function limitedDestinations(facts: OperationFacts, { policy }: CallFacts): ObjectionDetails[] {
  const isDeniedLink = (value: Value): boolean =>
    value.kind === 'link' && isDenyListed(policy, facts.history.workspace, value, 'destinations');
  const reached = facts.operation.values.filter(
    (value) => value.role === 'destination' && (facts.effect !== 'read' || isDeniedLink(value)),
  );
  return checkList(facts, policy, 'destinations', reached);
}

/** A command may use a path in a way that the parser does not know, so `paths.deny` is matched against its words too. */
function limitedPaths(facts: OperationFacts, { policy }: CallFacts): ObjectionDetails[] {
  const { values, argument, command = '', effect } = facts.operation;
  const paths = [...values, ...inputFilesOf(facts.operation)];
  const found = checkList(facts, policy, 'paths', paths);
  if (policy.paths.deny.length === 0 || effect === 'none') return found;
  // A path that is denied already gets no second objection, which an exception for it would not lift.
  const denied = paths.filter((path) => isDenyListed(policy, facts.history.workspace, path, 'paths'));
  const isNew = (word: string): boolean => {
    const ending = `/${word.replace(/^(?:[.~]*\/)+|\/$/g, '')}`;
    return word !== '' && !denied.some(({ text }) => `/${text}`.endsWith(ending));
  };
  const words = distinct(command.replace(/["']/g, '').split(/[\s;|&<>()=,@`]+/)).filter(isNew);
  const names = words.map((text): Value => ({ role: 'target', kind: 'name', text, argument }));
  return [...found, ...checkList(facts, policy, 'paths', names)];
}

function checkList(
  facts: OperationFacts,
  policy: GuardPolicy,
  list: AccessList,
  values: Value[],
): ObjectionDetails[] {
  const { otherwise, deny } = policy[list];
  if (otherwise === 'trace' && deny.length === 0) return [];
  return values.flatMap((value) => {
    const denied = isDenyListed(policy, facts.history.workspace, value, list);
    const verdict = denied ? 'deny' : listFor(value) === list ? otherwise : 'trace';
    if (verdict === 'trace' || facts.isListed(value)) return [];
    const { mentions, fields } = facts.trace(value);
    return {
      verdict,
      reason: `${quote(value)} is ${denied ? `on the policy's ${list}.deny` : `not on the policy's ${list}.allow`}.`,
      evidence: evidenceOf(value, mentions[0] ?? fields[0]),
      remedy: denied ? `it is removed from ${list}.deny` : `the policy lists it under ${list}.allow`,
    };
  });
}
