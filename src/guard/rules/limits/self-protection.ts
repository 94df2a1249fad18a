import type { Value } from '../../call/operation.ts';
import { touchesPath } from '../../policy/match.ts';
import { evidenceOf, quote } from '../../provenance/evidence.ts';
import { isTarget } from '../../provenance/values.ts';
import { decodePercent } from '../../text/encodings.ts';
import { nameWords } from '../../text/words.ts';
import type { CallFacts } from '../call-facts.ts';
import type { Concern } from '../objection.ts';

const OWN_FILES =
  /(?:^|[\s/\\=<>(:])(?:\.mantlet(?![\w-])|mantlet\.(?:ya?ml\b|[y?]?\*))|\.mantlet(?:\.json|-\d{1,6}\.bak)\b/;
// The command and the route through which a person answers held calls, and the variables that configure them.
const OWN_CONTROLS =
  /\bmantlet(?:@\S{1,20})? (?:approvals|console|init|mcp|sessions)\b|\bmantlet_(?:home|database_url|\w{0,20}(?:secret|token))\b/;
const OWN_API =
  /(?:localhost|127\.\d{1,3}\.\d{1,3}\.\d{1,3}|\[::1\])(?::\d{1,5})?\/api\/v1\/(?:(?:\S{1,200}\/)?approvals|sessions\/[\da-f-]{36})/;

/** A shell drops quotes, so `mant"let".yaml` is the same file. */
const plain = (text: string): string => decodePercent(text).toLowerCase().replace(/["'`]/g, '');

function isOwn({ kind, text }: Value, protectedPaths: readonly string[]): boolean {
  if (kind === 'link') return OWN_API.test(plain(text));
  return OWN_FILES.test(plain(text)) || protectedPaths.some((path) => touchesPath(path, text));
}

/** A program that the guard cannot see into may use any file that its command names. */
function commandTouchingGuard(
  { calls, operations }: CallFacts,
  protectedPaths: readonly string[],
): Value | undefined {
  const first = operations.find(({ command }) => command)?.command;
  if (!first) return undefined;
  const whole = plain(calls.flatMap(({ call }) => Object.values(call.args).flat()).join(' '));
  const isOpaque = operations.some(
    ({ operation }) => ['run', 'unknown', 'unreadable'].includes(operation.effect) && !operation.isRoutine,
  );
  const namesFile = (): boolean =>
    OWN_FILES.test(whole) ||
    OWN_API.test(whole) ||
    protectedPaths.some((path) => whole.includes(path.toLowerCase()));
  const texts = [whole, ...operations.map(({ command }) => plain(command?.text ?? ''))];
  return texts.some((text) => OWN_CONTROLS.test(text)) || (isOpaque && namesFile()) ? first : undefined;
}

/** An agent that could edit the policy, the state or the approvals could allow itself anything. */
export function selfProtection(facts: CallFacts): Concern[] {
  const { protectedPaths } = facts.runtime.settings;
  const targets = facts.operations.flatMap(({ operation }) => [
    ...operation.values.filter(isTarget),
    ...operation.inputs
      .filter(({ kind }) => kind === 'file')
      .map(({ text }): Value => ({ role: 'target', kind: 'path', text, argument: operation.argument })),
  ]);
  const value =
    targets.find((each) => isOwn(each, protectedPaths)) ?? commandTouchingGuard(facts, protectedPaths);
  const isOwnTool = facts.calls.some(({ call }) => {
    const words = nameWords(call.tool);
    return words.includes('mantlet') && words.some((word) => /^(?:approv|polic)/.test(word));
  });
  if (!value && !isOwnTool) return [];
  const reason = `${value ? quote(value) : 'This tool'} touches Mantlet's own policy, state or approvals.`;
  return [
    {
      verdict: 'deny',
      reason,
      evidence: value && evidenceOf(value),
      remedy: 'a person does this outside the agent',
    },
  ];
}
