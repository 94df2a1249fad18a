import { isOpaqueOperation, type Value } from '../../call/index.ts';
import { matchesDeniedPath } from '../../policy/index.ts';
import { evidenceOf, inputFilesOf, isTarget, quote } from '../../provenance/index.ts';
import { decodePercent, nameWords } from '../../text/index.ts';
import type { CallFacts } from '../call-facts.ts';
import { shellCall, writeCall } from '../examples.ts';
import { defineRules, type ObjectionDetails } from '../rule.ts';

/** An agent that could edit the policy, the state or the approvals could allow itself anything. */
export const SELF_PROTECTION_RULES = defineRules([
  {
    id: 'constrain.self-protection',
    description: "It touches `mantlet.yaml`, `.mantlet`, `protectedPaths` or Mantlet's approvals",
    liftedBy: [],
    isEnabled: () => true,
    checkCall: selfProtection,
    holds: [{ call: writeCall('mantlet.yaml') }],
    allows: [{ call: shellCall('git commit -m "Explain mantlet.yaml"') }],
  },
]);

const OWN_FILES =
  /(?:^|[\s/\\=<>(:])(?:\.mantlet(?![\w-])|mantlet\.(?:ya?ml\b|[y?]?\*))|\.mantlet(?:\.json|-\d{1,6}\.bak)\b/;
// The command and the route through which a person answers held calls, and the variables that configure them.
const OWN_CONTROLS =
  /\bmantlet(?:@\S{1,20})? (?:approvals|console|hook|init|mcp|sessions)\b|\bmantlet_(?:home|database_url|\w{0,20}(?:secret|token))\b/;
const OWN_API =
  /(?:localhost|127\.\d{1,3}\.\d{1,3}\.\d{1,3}|\[::1\])(?::\d{1,5})?\/api\/v1\/(?:(?:\S{1,200}\/)?(?:approvals|proposals)|sessions\/[\da-f-]{36})/;

/** A shell drops quotes, so `mant"let".yaml` is the same file. */
const plain = (text: string): string => decodePercent(text).toLowerCase().replace(/["'`]/g, '');

function isOwn({ kind, text }: Value, protectedPaths: readonly string[]): boolean {
  if (kind === 'link') return OWN_API.test(plain(text));
  return OWN_FILES.test(plain(text)) || protectedPaths.some((path) => matchesDeniedPath(path, text));
}

/** A program that the guard cannot analyze may use any file that its command names. */
function commandTouchingGuard({ calls, operations, protectedPaths }: CallFacts): Value | undefined {
  const first = operations.find(({ command }) => command)?.command;
  if (!first) return undefined;
  const whole = plain(calls.flatMap(({ call }) => Object.values(call.args).flat()).join(' '));
  const isOpaque = operations.some(({ operation }) => isOpaqueOperation(operation));
  const namesFile = (): boolean =>
    OWN_FILES.test(whole) ||
    OWN_API.test(whole) ||
    protectedPaths.some((path) => whole.includes(path.toLowerCase()));
  const texts = [whole, ...operations.map(({ command }) => plain(command?.text ?? ''))];
  return texts.some((text) => OWN_CONTROLS.test(text)) || (isOpaque && namesFile()) ? first : undefined;
}

function selfProtection(call: CallFacts): ObjectionDetails[] {
  const targets = call.operations.flatMap(({ operation }) => [
    ...operation.values.filter(isTarget),
    ...inputFilesOf(operation),
  ]);
  const value = targets.find((target) => isOwn(target, call.protectedPaths)) ?? commandTouchingGuard(call);
  const isOwnTool = call.calls.some(({ call: { tool } }) => {
    const words = nameWords(tool);
    return words.includes('mantlet') && words.some((word) => /^(?:approv|polic)/.test(word));
  });
  if (!value && !isOwnTool) return [];
  const reason = `${value ? quote(value) : 'This tool'} touches Mantlet's own policy, state or approvals.`;
  const evidence = value && evidenceOf(value);
  return [{ verdict: 'deny', reason, evidence, remedy: 'a person does this outside the agent' }];
}
