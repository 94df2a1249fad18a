import { distinct } from '../../core/collections.ts';
import { messageOf } from '../../core/errors.ts';
import { abbreviate } from '../../core/text.ts';
import type { CheckedCall } from '../call.ts';
import type { Objection } from '../objection.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import { flagOf, passageOf } from '../provenance/sighting.ts';
import { findCause, type NextStep } from './counterfactual.ts';
import { askJudge, type Judge } from './judge.ts';

export interface Review {
  call: CheckedCall;
  inquiry: Inquiry;
  /** Tier 1's doubts. The result takes their place. */
  doubts: Objection[];
  reasoning: string[];
  judge?: Judge;
  judgeMayAllow: boolean;
  nextStep?: NextStep;
  timeout: number;
}

const MOST_SUSPECTS = 50;

/** Flagged spans, and the sentences that supplied the call's values. */
function suspectsOf({ ledger, traces }: Inquiry): { text: string; position: number }[] {
  const supplying = traces
    .filter(({ isGiven }) => !isGiven)
    .flatMap(({ mentions }) => mentions.slice(0, MOST_SUSPECTS))
    .map((sighting) => ({ item: sighting.item, span: flagOf(sighting) ?? passageOf(sighting) }));
  const flagged = ledger.untrusted.flatMap((item) => item.flags.map((span) => ({ item, span })));
  return [...supplying, ...flagged].map(({ item, span }) => ({
    text: item.layout.text.slice(span.start, span.end),
    position: item.position,
  }));
}

async function tier2(
  judge: Judge,
  { call, inquiry, doubts, reasoning, judgeMayAllow, timeout }: Review,
): Promise<Objection[]> {
  const task = inquiry.ledger.trusted
    .filter(({ origin }) => origin.source === 'user' || origin.source === 'history')
    .map(({ layout }) => layout.text);
  const concerns = doubts.map(({ reason, evidence }) => ({ reason, evidence }));
  const request = {
    task,
    call: { tool: call.tool, args: call.args, tier: inquiry.tier },
    concerns,
    reasoning,
  };
  const { verdict, reason } = await askJudge(judge, request, timeout);
  // The judge reads the attacker's words, so by default it can only tighten a verdict.
  if (verdict === 'safe') return judgeMayAllow ? [] : doubts;
  const objection: Objection = {
    rule: 'verify.judge',
    verdict: verdict === 'unsafe' ? 'deny' : 'ask',
    reason: `The judge found the call ${verdict}: ${abbreviate(reason, 300)}`,
    isDoubt: verdict === 'uncertain',
    escalation: verdict === 'unsafe' ? { kind: 'unsafe' } : undefined,
  };
  return [...doubts, objection];
}

async function tier3(nextStep: NextStep, { call, inquiry, doubts, timeout }: Review): Promise<Objection[]> {
  const found = suspectsOf(inquiry);
  if (found.length === 0) return doubts;
  const suspects = distinct(found.map(({ text }) => text));
  const cause = await findCause(nextStep, { call, suspects, timeout });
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
export async function reviewWithModels(review: Review): Promise<Objection[]> {
  const { judge, nextStep, inquiry } = review;
  let { doubts } = review;
  let stage = 'The judge';
  try {
    if (judge && (doubts.length > 0 || inquiry.caution >= 2)) doubts = await tier2(judge, review);
    stage = 'The counterfactual check';
    const isSettled = doubts.some(({ verdict }) => verdict === 'deny');
    if (nextStep && !isSettled && (doubts.length > 0 || inquiry.caution >= 3)) {
      doubts = await tier3(nextStep, { ...review, doubts });
    }
    return doubts;
  } catch (error) {
    const reason = `${stage} failed: ${abbreviate(messageOf(error), 200)}`;
    return [{ rule: 'guard.error', verdict: 'ask', reason, remedy: 'the model answers' }, ...doubts];
  }
}
