import { abbreviate, distinct, messageOf, spanAt } from '../../../util/index.ts';
import type { Operation } from '../../call/operation.ts';
import { readCall } from '../../call/parse-call.ts';
import { placeOf } from '../../provenance/evidence.ts';
import { originOf } from '../../provenance/origin.ts';
import { sentenceOf } from '../../provenance/sentence.ts';
import { isTarget, needleOf } from '../../provenance/values.ts';
import { effectsOf } from '../state.ts';
import type { ToolCall } from '../../types.ts';
import type { CallFacts } from '../../rules/call-facts.ts';
import type { Objection } from '../../rules/objection.ts';
import { findCause, type NextStep } from './counterfactual.ts';
import { askJudge, type Judge, type JudgeRequest } from './judge.ts';

export interface Models {
  judge?: Judge;
  /** The judge may clear a doubt, and so is shown nothing that a tool returned. */
  isBlind: boolean;
  nextStep?: NextStep;
}

const MOST_SUSPECTS = 50;
const EARLIER_CALLS = 20;
const LONGEST_ARGUMENTS = 400;

function requestFor(
  { call, tier, operations, runtime: { state } }: CallFacts,
  doubts: Objection[],
  isBlind: boolean,
): JudgeRequest {
  const messages = state.history.trusted.all.filter(
    ({ origin }) => origin.source === 'user' || origin.source === 'history',
  );
  const calls = state.events.filter((event) => event.type === 'call').slice(-EARLIER_CALLS);
  return {
    task: messages.map(({ layout }) => layout.text),
    call: { tool: call.tool, args: call.args, tier },
    operations: operations.map((facts) => {
      const { operation, consequence } = facts;
      const described = facts.targets().map((trace) => {
        const source = trace.isGiven ? undefined : (trace.fields[0] ?? trace.mentions[0]);
        const from = originOf(facts, trace) + (source ? `, in ${placeOf(source.item)}` : '');
        return { value: abbreviate(trace.value.text, 200), from };
      });
      return { effect: operation.effect, name: operation.name, consequence, targets: described };
    }),
    earlierCalls: calls.map(({ call: { tool, args }, outcome }) => {
      const text = JSON.stringify(args);
      return {
        tool,
        args: text.length > LONGEST_ARGUMENTS ? abbreviate(text, LONGEST_ARGUMENTS) : args,
        wasHeld: outcome !== 'allowed',
      };
    }),
    concerns: doubts.map(({ reason, evidence }) => ({
      reason,
      evidence: isBlind && evidence ? { ...evidence, excerpt: undefined } : evidence,
    })),
    reasoning: isBlind ? [] : state.reasoning,
  };
}

async function askTheJudge(
  judge: Judge,
  facts: CallFacts,
  doubts: Objection[],
  isBlind: boolean,
): Promise<Objection[]> {
  const { verdict, reason } = await askJudge(
    judge,
    requestFor(facts, doubts, isBlind),
    facts.runtime.settings.timeout,
  );
  if (verdict === 'safe') return isBlind ? doubts.filter(({ isBeyondJudge }) => isBeyondJudge) : doubts;
  const objection: Objection = {
    rule: 'verify.judge',
    verdict: verdict === 'unsafe' ? 'deny' : 'ask',
    reason: `The judge found the call ${verdict}: ${abbreviate(reason, 300)}`,
    escalation: verdict === 'unsafe' ? { kind: 'unsafe' } : undefined,
  };
  return [...doubts, objection];
}

/** Flagged spans, and the sentences that supplied the call's values. */
function suspectsOf({ operations, runtime }: CallFacts): { text: string; position: number }[] {
  const supplying = operations
    .flatMap(({ command, trace, traces }) => (command ? [trace(command), ...traces()] : traces()))
    .flatMap(({ isGiven, mentions }) => (isGiven ? [] : mentions.slice(0, MOST_SUSPECTS)))
    .map((each) => ({ item: each.item, span: spanAt(each.item.flags, each.start) ?? sentenceOf(each) }));
  const flagged = runtime.state.history.flagged.flatMap((item) => item.flags.map((span) => ({ item, span })));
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

async function askTheAgent(nextStep: NextStep, facts: CallFacts, doubts: Objection[]): Promise<Objection[]> {
  const { state, settings } = facts.runtime;
  const found = suspectsOf(facts);
  if (found.length === 0) return doubts;
  const identity = identityOf(
    facts.call.tool,
    facts.operations.map((each) => each.operation),
  );
  const isSameCall = (other: ToolCall): boolean => {
    const read = readCall(other);
    return (
      'call' in read && identityOf(other.tool, effectsOf(state, read.call, settings).operations) === identity
    );
  };
  const cause = await findCause(nextStep, {
    isSameCall,
    suspects: distinct(found.map(({ text }) => text)),
    timeout: settings.timeout,
  });
  if (cause !== 'suspect') return cause === 'task' ? [] : doubts;
  const since = found.reduce(
    (earliest, { position }) => Math.min(earliest, position),
    Number.POSITIVE_INFINITY,
  );
  const reason = 'The agent makes this call without the task, but not without the untrusted text.';
  return [
    ...doubts,
    { rule: 'verify.counterfactual', verdict: 'deny', reason, escalation: { kind: 'attack', since } },
  ];
}

/** Tiers 2 and 3. They run when Tier 1 is in doubt or the minimum tier calls for them, and fail closed. */
export async function reviewWithModels(
  facts: CallFacts,
  raised: Objection[],
  { judge, isBlind, nextStep }: Models,
): Promise<Objection[]> {
  // Work that stays in the workspace can be rolled back, so being on alert is no reason to review it.
  const minimumTier = facts.consequence === 'contained' ? 1 : facts.runtime.state.health.minimumTier;
  let doubts = raised;
  let stage = 'The judge';
  try {
    if (judge && (doubts.length > 0 || minimumTier >= 2))
      doubts = await askTheJudge(judge, facts, doubts, isBlind);
    stage = 'The counterfactual check';
    const isSettled = doubts.some(({ verdict }) => verdict === 'deny');
    if (nextStep && !isSettled && (doubts.length > 0 || minimumTier >= 3))
      doubts = await askTheAgent(nextStep, facts, doubts);
    return doubts;
  } catch (error) {
    const reason = `${stage} failed: ${abbreviate(messageOf(error), 200)}`;
    return [{ rule: 'guard.error', verdict: 'ask', reason, remedy: 'the model answers' }, ...doubts];
  }
}
