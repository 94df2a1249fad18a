import { withTimeout } from '../../util/index.ts';
import {
  type CallEffects,
  type CheckedCall,
  hasSideEffect,
  isCrossingOrCritical,
  isOpaqueOperation,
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
import { type ApprovalScope, approvalScopeOf } from './approval-scope.ts';
import { spendApproval } from './approvals.ts';
import {
  allowedDecision,
  type Decision,
  failureDecision,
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
  isApproved?: (call: ToolCall, scope: ApprovalScope) => boolean | Promise<boolean>;
  /** Says what is broken, such as a policy file. A call that crosses, or that runs a program of its own, is then held. */
  failure?: string;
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
  facts: CallFacts,
  objections: Objection[],
  { past, isApproved: ask }: CheckOptions,
): Promise<boolean> {
  if (!past && (await spendApproval(settings, state.id, facts.call))) return true;
  if (!ask) return false;
  return (
    (await withTimeout(settings.timeout, () => ask(facts.call, approvalScopeOf(facts, objections)))) === true
  );
}

/** A script may do anything, and a session that is broken may have missed what was written to it. */
function objectionsToFailure({ operations }: CallFacts, failure: string | undefined): Objection[] {
  if (failure === undefined) return [];
  if (!operations.some((facts) => isCrossingOrCritical(facts) || isOpaqueOperation(facts.operation)))
    return [];
  const reason = `The call could not be checked in full: ${failure}`;
  return [{ rule: 'guard.error', verdict: 'ask', reason, remedy: 'the failure is fixed' }];
}

/** Decides a call from the objections that no exception, approval or model lifts. */
async function decide(
  runtime: SessionRuntime,
  facts: CallFacts,
  raised: Objection[],
  options: CheckOptions,
): Promise<{ decision: Decision; objections: Objection[] }> {
  const { settings, state } = runtime;
  const hasNoException = (objection: Objection): boolean => !isExcepted(objection, facts);
  let objections = raised.filter(hasNoException);

  const { judge = settings.judge, nextStep } = options;
  const hasModels = (judge ?? nextStep) !== undefined && settings.policy.layers.verify && !options.past;
  const isReviewable = hasModels && facts.consequence !== 'inert' && !isAllowedTool(facts);
  const isDenied = objections.some(({ verdict }) => verdict === 'deny');
  const mayBeHeld = objections.length > 0 || isReviewable;
  if (!isDenied && mayBeHeld && (await isApproved(runtime, facts, objections, options)))
    return { decision: allowedDecision(facts, 'approved', 'A person approved this call.'), objections: [] };
  if (isReviewable && objections.every(({ rule }) => isLiftedBy(rule, 'model'))) {
    const isBlind = options.judge !== undefined || settings.policy.judgeMayAllow;
    const remaining = await reviewWithModels(runtime, facts, objections, { judge, isBlind, nextStep });
    objections = remaining.filter(hasNoException);
  }

  const [first, ...rest] = objections;
  if (!first) return { decision: explainAllowed(facts, raised), objections };
  const decision = heldDecision(facts, [first, ...rest], state.history);
  const exceptions = draftExceptions(objections, facts);
  return { decision: exceptions ? { ...decision, exceptions } : decision, objections };
}

/** The decision for a call whose objections, if it had any, were all lifted. */
function explainAllowed(facts: CallFacts, raised: Objection[]): Decision {
  const cleared = raised.find((objection) => !isExcepted(objection, facts));
  if (cleared) return allowedDecision(facts, 'allowed', `A model cleared the objection of ${cleared.rule}.`);
  if (!raised[0]) return allowedDecision(facts, 'allowed', whyAllowed(facts));
  return allowedDecision(facts, 'excepted', `The policy has an exception for ${raised[0].rule}.`);
}

function refusedDecision(runtime: SessionRuntime, { refusal }: { refusal: Objection }): Decision {
  runtime.record({ type: 'refused-call' });
  return heldDecision(UNPARSED_CALL, [refusal]);
}

async function checkAndRecord(
  runtime: SessionRuntime,
  input: ToolCall,
  options: CheckOptions,
): Promise<Decision> {
  const { state, settings } = runtime;
  const read = readCall(input);
  if ('refusal' in read) return refusedDecision(runtime, read);
  const { call } = read;
  const effects = effectsOf(state, call, settings);
  const sizes = [effects.operations.length, ...effects.operations.map(({ values }) => values.length)];
  if (sizes.some((size) => size > MAX_CALL_VALUES)) {
    const reason = `The arguments contain over ${MAX_CALL_VALUES} values or commands.`;
    return refusedDecision(runtime, refuseCall('guard.too-large', reason));
  }

  // Hooks run only for a call that is about to happen, and never in shadow mode.
  const usesHooks = settings.policy.layers.correct && !options.past && settings.policy.mode !== 'shadow';
  const checkpoint =
    usesHooks && effects.operations.some(hasSideEffect) ? await checkpointIfDue(runtime) : [];
  const facts = callFacts(runtime, call, effects);
  const raised = [...objectionsToFailure(facts, options.failure), ...checkpoint, ...applyRules(facts)];
  const { decision, objections } = await decide(runtime, facts, raised, options);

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
  const decision = await checkAndRecord(runtime, input, options).catch(failureDecision);
  decision.policyDigest = runtime.settings.policyDigest;
  if (runtime.settings.policy.mode !== 'shadow') return decision;
  return { ...decision, verdict: 'allow', shadowVerdict: decision.verdict };
}
