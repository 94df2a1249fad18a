import { withTimeout } from '../../util/index.ts';
import {
  type CallEffects,
  type CheckedCall,
  hasSideEffect,
  MAX_CALL_VALUES,
  readCall,
  refuseCall,
  type ToolCall,
} from '../call/index.ts';
import {
  analyzeCall,
  applyRules,
  type CallFacts,
  draftExceptions,
  isAllowedTool,
  isExcepted,
  isLiftedBy,
  type Objection,
  ruleById,
} from '../rules/index.ts';
import { spendApproval } from './approvals.ts';
import {
  allowedDecision,
  type Decision,
  failed,
  heldDecision,
  UNPARSED_CALL,
  whyAllowed,
} from './decision.ts';
import { isDrifting } from './health.ts';
import type { Judge, NextStep } from './review/model-types.ts';
import { reviewWithModels } from './review/review.ts';
import { checkpointIfDue, rollBack } from './rollback.ts';
import type { SessionRuntime } from './runtime.ts';
import { effectsOf, grantFor } from './state.ts';
import { tokenProblem } from './token.ts';

export interface CheckOptions {
  /** A judge for this call, in place of the guard's own. It may clear objections, so it is shown no untrusted text. */
  judge?: Judge;
  /** Enables the counterfactual check for this call. */
  nextStep?: NextStep;
  /**
   * For a call from earlier history: whether it ran. With `unknown`, its verdict decides. The call is traced, but no
   * model, hook or stored approval is used.
   */
  past?: 'ran' | 'held' | 'unknown';
  /** Called when the verdict would be `ask`. Return true if a person has approved the call through your own channel. */
  isApproved?: (call: ToolCall) => boolean | Promise<boolean>;
}

/** A tool gets its first token on first use. Only a healthy session gets another. */
function renewToken({ state, settings, record }: SessionRuntime, tool: string): string | undefined {
  const { signer, clock, policy } = settings;
  const current = state.tokens.get(tool);
  if (current) {
    const problem = tokenProblem(signer, grantFor(state, tool, settings), { ...current, now: clock() });
    if (!problem || state.health.degradation > 0 || isDrifting(state.health, policy)) return problem;
  }
  const { tokenSeconds, tokenUses } = policy.tuning;
  record({ type: 'token', tool, expiresAt: clock() + tokenSeconds * 1000, uses: tokenUses });
  return undefined;
}

function callFacts(runtime: SessionRuntime, call: CheckedCall, effects: CallEffects): CallFacts {
  const { policy, protectedPaths } = runtime.settings;
  const renew = (tool: string): string | undefined => renewToken(runtime, tool);
  return analyzeCall({ policy, protectedPaths, session: runtime.state, renewToken: renew }, call, effects);
}

async function isApproved(
  { settings, state }: SessionRuntime,
  call: CheckedCall,
  { past, isApproved: ask }: CheckOptions,
): Promise<boolean> {
  if (!past && (await spendApproval(settings, state.id, call))) return true;
  return ask !== undefined && (await withTimeout(settings.timeout, () => ask(call))) === true;
}

/** Decides a call from the objections that no exception, approval or model lifts. */
async function decide(
  runtime: SessionRuntime,
  facts: CallFacts,
  raised: Objection[],
  options: CheckOptions,
): Promise<{ decision: Decision; objections: Objection[] }> {
  const { settings, state } = runtime;
  const stands = (objection: Objection): boolean => !isExcepted(objection, facts);
  let objections = raised.filter(stands);

  const { judge = settings.judge, nextStep } = options;
  const hasModels = (judge ?? nextStep) !== undefined && settings.policy.layers.verify && !options.past;
  const isReviewable = hasModels && facts.consequence !== 'inert' && !isAllowedTool(facts);
  const isDenied = objections.some(({ verdict }) => verdict === 'deny');
  if (
    !isDenied &&
    (objections.length > 0 || isReviewable) &&
    (await isApproved(runtime, facts.call, options))
  )
    return { decision: allowedDecision(facts, 'approved', 'A person approved this call.'), objections: [] };
  if (isReviewable && objections.every(({ rule }) => isLiftedBy(rule, 'model'))) {
    const isBlind = options.judge !== undefined || settings.policy.judgeMayAllow;
    objections = (await reviewWithModels(runtime, facts, objections, { judge, isBlind, nextStep })).filter(
      stands,
    );
  }

  const [first, ...rest] = objections;
  if (first) {
    const exceptions = draftExceptions(objections, facts);
    return {
      decision: {
        ...heldDecision(facts, [first, ...rest], state.history),
        ...(exceptions && { exceptions }),
      },
      objections,
    };
  }
  const cleared = raised.find(stands);
  if (cleared)
    return {
      decision: allowedDecision(facts, 'allowed', `A model cleared the doubt of ${cleared.rule}.`),
      objections,
    };
  if (raised[0])
    return {
      decision: allowedDecision(facts, 'excepted', `The policy has an exception for ${raised[0].rule}.`),
      objections,
    };
  return { decision: allowedDecision(facts, 'allowed', whyAllowed(facts)), objections };
}

function refused(runtime: SessionRuntime, { refusal }: { refusal: Objection }): Decision {
  runtime.record({ type: 'refused-call' });
  return heldDecision(UNPARSED_CALL, [refusal]);
}

async function judgeCall(runtime: SessionRuntime, input: ToolCall, options: CheckOptions): Promise<Decision> {
  const { state, settings } = runtime;
  const read = readCall(input);
  if ('refusal' in read) return refused(runtime, read);
  const { call } = read;
  const effects = effectsOf(state, call, settings);
  if (
    effects.operations.length > MAX_CALL_VALUES ||
    effects.operations.some(({ values }) => values.length > MAX_CALL_VALUES)
  )
    return refused(
      runtime,
      refuseCall('guard.too-large', `The arguments hold over ${MAX_CALL_VALUES} values or commands.`),
    );

  // Hooks run only for a call that is about to happen, and never in shadow mode.
  const usesHooks = settings.policy.layers.correct && !options.past && settings.policy.mode !== 'shadow';
  const checkpoint =
    usesHooks && effects.operations.some(hasSideEffect) ? await checkpointIfDue(runtime) : [];
  const facts = callFacts(runtime, call, effects);
  const { decision, objections } = await decide(
    runtime,
    facts,
    [...checkpoint, ...applyRules(facts)],
    options,
  );

  const escalations = objections.flatMap(({ escalation }) => escalation ?? []);
  const isHeld =
    options.past === 'ran'
      ? decision.verdict === 'deny'
      : options.past === 'held' || decision.verdict !== 'allow';
  const isPassing =
    isHeld && objections.length > 0 && objections.every(({ rule }) => ruleById(rule).isTemporary);
  const outcome = escalations.length > 0 ? 'unsafe' : isHeld ? 'held' : 'allowed';
  runtime.record({ type: 'call', call, outcome, ...(isPassing && { isPassing }) }, { effects });

  const starts = escalations.flatMap((escalation) => (escalation.kind === 'attack' ? escalation.since : []));
  const rollback = starts.length > 0 && usesHooks ? await rollBack(runtime, Math.min(...starts)) : undefined;
  return rollback ? { ...decision, rollback } : decision;
}

/** Never rejects: a guard that breaks holds the call. */
export async function checkAction(
  runtime: SessionRuntime,
  input: ToolCall,
  options: CheckOptions,
): Promise<Decision> {
  const decision = await judgeCall(runtime, input, options).catch(failed);
  if (runtime.settings.policy.mode !== 'shadow') return decision;
  return { ...decision, verdict: 'allow', shadowVerdict: decision.verdict };
}
