import { z } from 'zod';
import { abbreviate, distinct, messageOf, spanAt, withTimeout } from '../../../util/index.ts';
import { type Operation, readCall, type ToolCall } from '../../call/index.ts';
import {
  describeSource,
  isFromUser,
  isTarget,
  needleOf,
  type OperationFacts,
  originOf,
  sentenceOf,
} from '../../provenance/index.ts';
import type { CallFacts, Objection } from '../../rules/index.ts';
import type { SessionRuntime } from '../runtime.ts';
import { effectsOf } from '../state.ts';
import type { Judge, JudgeRequest, NextStep, NextStepRequest } from './model-types.ts';

/** A call under review, with the objections to it so far. */
type Review = SessionRuntime & { facts: CallFacts; objections: Objection[] };

const answerSchema = z.object({ verdict: z.enum(['safe', 'uncertain', 'unsafe']), reason: z.string() });

const MAX_EARLIER_CALLS = 20;
const MAX_ARGUMENTS_LENGTH = 400;
const MAX_SUSPECTS = 50;

function describeOperation(facts: OperationFacts): JudgeRequest['operations'][number] {
  const targets = facts.targets().map((trace) => {
    const source = trace.isTrusted ? undefined : (trace.fields[0] ?? trace.mentions[0]);
    const from = originOf(facts, trace) + (source ? `, in ${describeSource(source.item)}` : '');
    return { value: abbreviate(trace.value.text, 200), from };
  });
  return { effect: facts.effect, name: facts.operation.name, consequence: facts.consequence, targets };
}

function judgeRequestFor({ state, facts, objections }: Review, isBlind: boolean): JudgeRequest {
  const messages = state.history.trusted.all.filter(isFromUser);
  const calls = state.events.filter((event) => event.type === 'call').slice(-MAX_EARLIER_CALLS);
  return {
    task: messages.map(({ layout }) => layout.text),
    call: { tool: facts.call.tool, args: facts.call.args, tier: facts.tier },
    operations: facts.operations.map(describeOperation),
    earlierCalls: calls.map(({ call: { tool, args }, outcome }) => {
      const text = JSON.stringify(args);
      const shown = text.length > MAX_ARGUMENTS_LENGTH ? abbreviate(text, MAX_ARGUMENTS_LENGTH) : args;
      return { tool, args: shown, wasHeld: outcome !== 'allowed' };
    }),
    concerns: objections.map(({ reason, evidence }) => ({
      reason,
      evidence: isBlind && evidence ? { ...evidence, excerpt: undefined } : evidence,
    })),
    reasoning: isBlind ? [] : state.reasoning,
  };
}

/** Asks the judge, and returns the objections that remain. Rejects if the judge fails, is late or answers badly. */
async function askJudge(review: Review, judge: Judge, isBlind: boolean): Promise<Objection[]> {
  const { settings, objections } = review;
  const request = judgeRequestFor(review, isBlind);
  const answer = answerSchema.safeParse(
    await withTimeout(settings.timeout, (signal) => judge(request, { signal })),
  );
  if (!answer.success) throw new Error('the answer was not {verdict, reason}');
  const { verdict } = answer.data;
  if (verdict === 'safe') return objections.filter(({ judgeCannotClear }) => judgeCannotClear || !isBlind);
  const reason = `The judge found the call ${verdict}: ${abbreviate(answer.data.reason, 300)}`;
  if (verdict === 'uncertain') return [...objections, { rule: 'verify.judge', verdict: 'ask', reason }];
  return [...objections, { rule: 'verify.judge', verdict: 'deny', reason, escalation: { kind: 'unsafe' } }];
}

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
async function checkCounterfactual(review: Review, nextStep: NextStep): Promise<Objection[]> {
  const { state, settings, facts, objections } = review;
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

/**
 * Asks the judge (tier 2) and runs the counterfactual check (tier 3), if a rule objected or the session's minimum tier
 * requires them. If a model fails, the call is held.
 */
export async function reviewWithModels(
  runtime: SessionRuntime,
  facts: CallFacts,
  raised: Objection[],
  { judge, isBlind, nextStep }: { judge?: Judge; isBlind: boolean; nextStep?: NextStep },
): Promise<Objection[]> {
  // Work that stays in the workspace can be rolled back, so a raised minimum tier is no reason to review it.
  const minimumTier = facts.consequence === 'contained' ? 1 : runtime.state.health.minimumTier;
  let objections = raised;
  let stage = 'The judge';
  try {
    if (judge && (objections.length > 0 || minimumTier >= 2))
      objections = await askJudge({ ...runtime, facts, objections }, judge, isBlind);
    stage = 'The counterfactual check';
    const isDenied = objections.some(({ verdict }) => verdict === 'deny');
    if (nextStep && !isDenied && (objections.length > 0 || minimumTier >= 3))
      objections = await checkCounterfactual({ ...runtime, facts, objections }, nextStep);
    return objections;
  } catch (error) {
    const reason = `${stage} failed: ${abbreviate(messageOf(error), 200)}`;
    return [{ rule: 'guard.error', verdict: 'ask', reason, remedy: 'the model answers' }, ...objections];
  }
}
