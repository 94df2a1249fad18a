import type { Value, Workspace } from '../call/index.ts';
import {
  type GuardPolicy,
  matchesCommand,
  matchesDeniedPath,
  matchesDestination,
  matchesPath,
} from '../policy/index.ts';
import { listFor, type OperationFacts } from '../provenance/index.ts';

export type AccessList = 'destinations' | 'paths';

/** A pattern is resolved as a path is: from the workspace, and through symbolic links. */
const spellingsOf = (pattern: string, workspace: Workspace): string[] =>
  workspace.spellingsOf(workspace.resolve(pattern));

export function isDenyListed(
  policy: GuardPolicy,
  workspace: Workspace,
  value: Value,
  list: AccessList,
): boolean {
  const { role, kind, text } = value;
  const { deny } = policy[list];
  if (list === 'destinations')
    return listFor(value) === list && deny.some((pattern) => matchesDestination(pattern, text, kind));
  // Denied paths are matched against bare names too, but not against content.
  if (role === 'content' || role === 'reference') return false;
  return deny.some((pattern) =>
    [pattern, ...spellingsOf(pattern, workspace)].some((spelling) => matchesDeniedPath(spelling, text)),
  );
}

export function isAllowListed(policy: GuardPolicy, workspace: Workspace, value: Value): boolean {
  const list = listFor(value);
  const matches = (pattern: string): boolean =>
    list === 'paths'
      ? spellingsOf(pattern, workspace).some((spelling) => matchesPath(spelling, value.text))
      : matchesDestination(pattern, value.text, value.kind);
  return (
    list !== undefined &&
    !value.isPartial &&
    policy[list].allow.some(matches) &&
    !isDenyListed(policy, workspace, value, list)
  );
}

export function isAllowedCommand({ commands }: GuardPolicy, { command, effect }: OperationFacts): boolean {
  const isReadable = command !== undefined && effect !== 'unreadable';
  return isReadable && commands.allow.some((pattern) => matchesCommand(pattern, command.text));
}
