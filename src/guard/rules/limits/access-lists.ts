import type { Value } from '../../call/operation.ts';
import type { Workspace } from '../../call/workspace.ts';
import {
  matchesCommand,
  matchesDestination,
  matchesPath,
  touchesCommand,
  touchesPath,
} from '../../policy/match.ts';
import type { SettledPolicy } from '../../policy/schema.ts';
import { evidenceOf, quote } from '../../provenance/evidence.ts';
import type { Facts } from '../../provenance/facts.ts';
import { listFor } from '../../provenance/values.ts';
import type { Runtime } from '../../session/runtime.ts';
import type { Concern } from '../objection.ts';

type List = 'destinations' | 'paths';
type Check = (facts: Facts, call: { runtime: Runtime }) => Concern[];

/** A pattern is resolved as a path is, from the workspace and through symbolic links. */
const spellingsOf = (pattern: string, workspace: Workspace): string[] =>
  workspace.spellingsOf(workspace.resolve(pattern));

function isDenied(
  { destinations, paths }: SettledPolicy,
  workspace: Workspace,
  value: Value,
  list: List,
): boolean {
  const { role, kind, text } = value;
  if (list === 'destinations')
    return (
      listFor(value) === list && destinations.deny.some((pattern) => matchesDestination(pattern, text, kind))
    );
  // A denied path is also looked for in bare names.
  if (role === 'content' || role === 'reference') return false;
  return paths.deny.some((pattern) =>
    [pattern, ...spellingsOf(pattern, workspace)].some((each) => touchesPath(each, text)),
  );
}

export function isAllowListed(policy: SettledPolicy, workspace: Workspace, value: Value): boolean {
  const list = listFor(value);
  const matches = (pattern: string): boolean =>
    list === 'paths'
      ? spellingsOf(pattern, workspace).some((each) => matchesPath(each, value.text))
      : matchesDestination(pattern, value.text, value.kind);
  return (
    list !== undefined &&
    !value.isPartial &&
    policy[list].allow.some(matches) &&
    !isDenied(policy, workspace, value, list)
  );
}

export function isAllowedCommand({ commands }: SettledPolicy, { command, effect }: Facts): boolean {
  const isReadable = command !== undefined && effect !== 'unreadable';
  return isReadable && commands.allow.some((pattern) => matchesCommand(pattern, command.text));
}

function objectTo(facts: Facts, policy: SettledPolicy, list: List, values: Value[]): Concern[] {
  const { otherwise, deny } = policy[list];
  if (otherwise === 'trace' && deny.length === 0) return [];
  return values.flatMap((value) => {
    const denied = isDenied(policy, facts.history.workspace, value, list);
    const verdict = denied ? 'deny' : listFor(value) === list ? otherwise : 'trace';
    if (verdict === 'trace' || facts.isListed(value)) return [];
    const { mentions, fields } = facts.trace(value);
    return {
      verdict,
      reason: `${quote(value)} is ${denied ? `on the policy's ${list}.deny` : `not on the policy's ${list}.allow`}.`,
      evidence: evidenceOf(value, mentions[0] ?? fields[0]),
      remedy: denied ? `it is taken off ${list}.deny` : `the policy lists it under ${list}.allow`,
    };
  });
}

/** An address in a message's text, or in a search, is not being sent anything. */
export const limitedDestinations: Check = (facts, { runtime: { settings } }) => {
  const { effect, values } = facts.operation;
  const isDeniedLink = (value: Value): boolean =>
    value.kind === 'link' && isDenied(settings.policy, facts.history.workspace, value, 'destinations');
  const reached = values.filter(
    (value) => value.role === 'destination' && (effect !== 'read' || isDeniedLink(value)),
  );
  return objectTo(facts, settings.policy, 'destinations', reached);
};

/** A command may use a path in a way that its reader does not know, so a denial is matched against its words too. */
export const limitedPaths: Check = (facts, { runtime: { settings } }) => {
  const { values, inputs, argument, command = '', effect } = facts.operation;
  const files = inputs
    .filter(({ kind }) => kind === 'file')
    .map(({ text }): Value => ({ role: 'target', kind: 'path', text, argument }));
  const words =
    settings.policy.paths.deny.length > 0 && effect !== 'none'
      ? new Set(command.replace(/["']/g, '').split(/[\s;|&<>()=,@`]+/))
      : [];
  const named = [...words]
    .filter(Boolean)
    .map((text): Value => ({ role: 'target', kind: 'name', text, argument }));
  const found = objectTo(facts, settings.policy, 'paths', [...values, ...files]);
  return found.length > 0 ? found : objectTo(facts, settings.policy, 'paths', named);
};

export const deniedCommands: Check = ({ command, operation }, { runtime: { settings } }) => {
  const { deny } = settings.policy.commands;
  // What cannot be parsed may hold a denied command anywhere.
  const candidates =
    operation.effect === 'unreadable'
      ? command?.text.split(/[\n;&|()`]+/).map((part) => part.trim())
      : [command?.text ?? ''];
  if (
    !command ||
    !deny.some((pattern) => candidates?.some((each) => touchesCommand(pattern, each, operation.name)))
  )
    return [];
  const reason = `${quote(command)} is on the policy's commands.deny.`;
  return [
    { verdict: 'deny', reason, evidence: evidenceOf(command), remedy: 'it is taken off commands.deny' },
  ];
};
