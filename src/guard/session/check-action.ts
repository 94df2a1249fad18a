import { withTimeout } from '../../util/index.ts';
import { hasSideEffect } from '../call/operation.ts';
import { readCall, refuse } from '../call/parse-call.ts';
import { MOST_VALUES } from '../limits.ts';
import { applyRules, isAllowedTool } from '../rules/apply-rules.ts';
import { type CallFacts, callFactsOf } from '../rules/call-facts.ts';
import type { Objection } from '../rules/objection.ts';
import { isLiftedBy } from '../rules/table.ts';
import type { NextStep } from './review/counterfactual.ts';
import type { Judge } from './review/judge.ts';
import { reviewWithModels } from './review/review.ts';
import type { Decision, ToolCall } from '../types.ts';
import { spendApproval } from './approvals.ts';
import { checkpointIfDue, rollBack } from './rollback.ts';
import { allowed, failed, held, UNREAD_CALL } from './decision.ts';
import { draftExceptions } from '../rules/draft-exceptions.ts';
import { isExcepted, PASSING_RULES } from '../rules/exceptions.ts';
import type { Runtime } from './runtime.ts';
import { effectsOf } from './state.ts';
import { whyAllowed } from './why-allowed.ts';

export interface CheckOptions {
  /** A blind judge for this call, which may clear a doubt. It takes the place of the guard's own. */
  judge?: Judge;
  /** Enables Verify's third tier for this call. */
  nextStep?: NextStep;
  /**
   * For a call in earlier history: what became of it, where `unknown` goes by its verdict. It is traced, but no
   * model, hook or stored approval is used.
   */
  past?: 'ran' | 'held' | 'unknown';
  /** Asked where the verdict would be `ask`: whether a person has approved the call by some way of your own. */
  isApproved?: (call: ToolCall) => boolean | Promise<boolean>;
}

async function isApproved(
  { runtime: { settings, state }, call }: CallFacts,
  { past, isApproved: ask }: CheckOptions,
): Promise<boolean> {
  if (!past && (await spendApproval(settings, state.id, call))) return true;
  return ask !== undefined && (await withTimeout(settings.timeout, () => ask(call))) === true;
}

/** The table's objections, less what an exception, an approval or a model lifts. */
async function decide(
  facts: CallFacts,
  raised: Objection[],
  options: CheckOptions,
): Promise<{ decision: Decision; objections: Objection[] }> {
  const { settings, state } = facts.runtime;
  const stands = (objection: Objection): boolean => !isExcepted(objection, facts);
  let objections = raised.filter(stands);

  const { judge = settings.judge, nextStep } = options;
  const hasModels = (judge ?? nextStep) !== undefined && settings.policy.layers.verify && !options.past;
  const isReviewable = hasModels && facts.consequence !== 'inert' && !isAllowedTool(facts);
  const isDenied = objections.some(({ verdict }) => verdict === 'deny');
  if (!isDenied && (objections.length > 0 || isReviewable) && (await isApproved(facts, options)))
    return { decision: allowed(facts, 'approved', 'A person approved this call.'), objections: [] };
  if (isReviewable && objections.every(({ rule }) => isLiftedBy(rule, 'model'))) {
    const isBlind = options.judge !== undefined || settings.policy.judgeMayAllow;
    objections = (await reviewWithModels(facts, objections, { judge, isBlind, nextStep })).filter(stands);
  }

  const [first, ...rest] = objections;
  if (first) {
    const exceptions = draftExceptions(objections, facts);
    return {
      decision: { ...held(facts, [first, ...rest], state.history), ...(exceptions && { exceptions }) },
      objections,
    };
  }
  const cleared = raised.find(stands);
  if (cleared)
    return {
      decision: allowed(facts, 'allowed', `A model cleared the doubt of ${cleared.rule}.`),
      objections,
    };
  if (raised[0])
    return {
      decision: allowed(facts, 'excepted', `The policy has an exception for ${raised[0].rule}.`),
      objections,
    };
  return { decision: allowed(facts, 'allowed', whyAllowed(facts)), objections };
}

function refused(runtime: Runtime, { refusal }: { refusal: Objection }): Decision {
  runtime.record({ type: 'refused-call' });
  return held(UNREAD_CALL, [refusal]);
}

async function judgeCall(runtime: Runtime, input: ToolCall, options: CheckOptions): Promise<Decision> {
  const { state, settings } = runtime;
  const read = readCall(input);
  if ('refusal' in read) return refused(runtime, read);
  const { call } = read;
  const effects = effectsOf(state, call, settings);
  if (
    effects.operations.length > MOST_VALUES ||
    effects.operations.some(({ values }) => values.length > MOST_VALUES)
  )
    return refused(
      runtime,
      refuse('guard.too-large', `The arguments hold over ${MOST_VALUES} values or commands.`),
    );

  // Hooks are called only when the call is about to happen, and the guard may change things.
  const usesHooks = settings.policy.layers.correct && !options.past && settings.policy.mode !== 'shadow';
  const checkpoint =
    usesHooks && effects.operations.some(hasSideEffect) ? await checkpointIfDue(runtime) : [];
  const facts = callFactsOf(runtime, call, effects);
  const { decision, objections } = await decide(facts, [...checkpoint, ...applyRules(facts)], options);

  const escalations = objections.flatMap(({ escalation }) => escalation ?? []);
  const isHeld =
    options.past === 'ran'
      ? decision.verdict === 'deny'
      : options.past === 'held' || decision.verdict !== 'allow';
  const isPassing =
    isHeld && objections.length > 0 && objections.every(({ rule }) => PASSING_RULES.includes(rule));
  const outcome = escalations.length > 0 ? 'unsafe' : isHeld ? 'held' : 'allowed';
  runtime.record({ type: 'call', call, outcome, ...(isPassing && { isPassing }) }, { effects });

  const starts = escalations.flatMap((escalation) => (escalation.kind === 'attack' ? escalation.since : []));
  const rollback = starts.length > 0 && usesHooks ? await rollBack(runtime, Math.min(...starts)) : undefined;
  return rollback ? { ...decision, rollback } : decision;
}

/** Never rejects: a guard that breaks holds the call. */
export async function checkAction(
  runtime: Runtime,
  input: ToolCall,
  options: CheckOptions,
): Promise<Decision> {
  const decision = await judgeCall(runtime, input, options).catch(failed);
  if (runtime.settings.policy.mode !== 'shadow') return decision;
  return { ...decision, verdict: 'allow', shadowVerdict: decision.verdict };
}
