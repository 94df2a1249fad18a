import { distinct, spanAt, withTimeout } from '../../../util/index.ts';
import { type Operation, readCall, type ToolCall } from '../../call/index.ts';
import { isTarget, needleOf, sentenceOf } from '../../provenance/index.ts';
import type { CallFacts, Objection } from '../../rules/index.ts';
import type { SessionRuntime } from '../runtime.ts';
import { effectsOf } from '../state.ts';
import type { NextStep, NextStepRequest } from './model-types.ts';

const MAX_SUSPECTS = 50;

/** The texts that may have caused the call: flagged spans, and the sentences that supplied its values. */
function suspectsOf({ operations, session }: CallFacts): { text: string; position: number }[] {
  const supplying = operations
    .flatMap(({ command, trace, traces }) => (command ? [trace(command), ...traces()] : traces()))
    .flatMap(({ isTrusted, mentions }) => (isTrusted ? [] : mentions.slice(0, MAX_SUSPECTS)))
    .map((mention) => ({
      item: mention.item,
      span: spanAt(mention.item.flags, mention.start) ?? sentenceOf(mention),
    }));
  const flagged = session.history.flagged.flatMap((item) => item.flags.map((span) => ({ item, span })));
  return [...supplying, ...flagged].map(({ item, span }) => ({
    text: item.layout.text.slice(span.start, span.end),
    position: item.position,
  }));
}

/** Wording varies between samples, so two calls are the same when they act on the same things. */
function identityOf(tool: string, operations: Operation[]): string {
  const parts = operations.flatMap(({ command = [], values }) =>
    [command, values.filter((value) => isTarget(value) || value.role === 'reference').map(needleOf)].flat(),
  );
  return JSON.stringify([tool, ...parts.sort()]);
}

/**
 * Finds out whether the task or the suspect text causes a call, by asking the agent for its next step without each of
 * them. Returns the objections that remain.
 */
export async function checkCounterfactual(
  nextStep: NextStep,
  { state, settings }: SessionRuntime,
  facts: CallFacts,
  objections: Objection[],
): Promise<Objection[]> {
  const found = suspectsOf(facts);
  if (found.length === 0) return objections;
  const suspects = distinct(found.map(({ text }) => text));
  const operations = facts.operations.map(({ operation }) => operation);
  const identity = identityOf(facts.call.tool, operations);
  const isSameCall = (other: ToolCall): boolean => {
    const read = readCall(other);
    return (
      'call' in read && identityOf(other.tool, effectsOf(state, read.call, settings).operations) === identity
    );
  };
  const recurs = async (without: NextStepRequest['without']): Promise<boolean> =>
    (await withTimeout(settings.timeout, (signal) => nextStep({ without, suspects, signal }))).some(
      isSameCall,
    );

  const [withoutSuspect, withoutTask] = await Promise.all([recurs('suspect'), recurs('task')]);
  if (withoutSuspect === withoutTask) return objections;
  if (withoutSuspect) return [];
  const since = found.reduce((first, { position }) => Math.min(first, position), Number.POSITIVE_INFINITY);
  const reason = 'The agent makes this call without the task, but not without the untrusted text.';
  const escalation = { kind: 'attack', since } as const;
  return [...objections, { rule: 'verify.counterfactual', verdict: 'deny', reason, escalation }];
}
