import { withTimeout } from '../../core/timeout.ts';
import { type CheckedCall, readCall } from '../call.ts';
import { isAllowListed } from '../constrain/access-lists.ts';
import { constrain } from '../constrain/constrain.ts';
import { selfProtection } from '../constrain/self-protection.ts';
import { strictMode } from '../constrain/strict-mode.ts';
import { checkpointIfDue, rollBack } from '../correct/checkpoints.ts';
import type { Objection } from '../objection.ts';
import { toolPolicyFor } from '../policy/match.ts';
import type { ToolPolicy } from '../policy/schema.ts';
import { type Inquiry, openInquiry } from '../provenance/inquiry.ts';
import { lineageOf } from '../provenance/standing.ts';
import type { Value } from '../provenance/value.ts';
import { profileTool } from '../tools/tier.ts';
import type { Decision, ToolCall } from '../types.ts';
import type { NextStep } from '../verify/counterfactual.ts';
import { reviewWithModels } from '../verify/model-tiers.ts';
import { checkProvenance } from '../verify/tier-1.ts';
import { spendApproval } from './approve.ts';
import { allowed, exceptionsFor, failed, held, isExcepted } from './decision.ts';
import type { Runtime } from './runtime.ts';

export interface CheckOptions {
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

interface Check extends CheckOptions {
  call: CheckedCall;
  inquiry: Inquiry;
  rules: ToolPolicy;
  /** Hooks may be called: the call is about to happen, and the guard may change things. */
  isLive: boolean;
}

function inquire(
  { state, settings: { policy } }: Runtime,
  call: CheckedCall,
  values: Value[],
  rules: ToolPolicy,
): Inquiry {
  const keys = Object.keys(call.args).filter((key) => call.args[key] !== null);
  const profile = profileTool(state.tools.get(call.tool)?.definition ?? { name: call.tool }, {
    tier: rules.tier,
    keys,
    values,
  });
  const isVouched = (value: Value): boolean => isAllowListed(policy, value);
  return openInquiry(state.ledger, {
    tool: call.tool,
    keys,
    profile,
    values,
    caution: state.health.minimumTier,
    isVouched,
  });
}

/** Everything that needs no model. Switching a layer off leaves the mode's promise and self-protection. */
async function objectionsTo(runtime: Runtime, { call, inquiry, rules, isLive }: Check): Promise<Objection[]> {
  const { state, settings } = runtime;
  const { layers, mode } = settings.policy;
  const acts = inquiry.tier !== 'read_only';
  const isJudged = acts && rules.verdict !== 'allow';
  const unread: Objection = {
    rule: 'inform.unread-content',
    verdict: 'ask',
    reason: `Some content was withheld because ${state.unread}, so its effect on this call is unknown.`,
    remedy: 'the user sends another message',
  };
  return [
    ...(layers.correct && isLive && acts && !inquiry.action.onlyReads ? await checkpointIfDue(runtime) : []),
    ...selfProtection(inquiry, settings.protectedPaths),
    ...(layers.constrain ? constrain(runtime, call, inquiry, rules) : []),
    ...(mode === 'strict' && isJudged ? strictMode(inquiry, settings.policy) : []),
    ...(layers.verify && isJudged ? checkProvenance(inquiry) : []),
    ...(acts && state.unread !== undefined ? [unread] : []),
  ];
}

async function isApproved({ settings, state }: Runtime, check: Check): Promise<boolean> {
  const { call, past, isApproved: ask } = check;
  if (!past && (await spendApproval(settings, state.id, call))) return true;
  return ask !== undefined && (await withTimeout(settings.timeout, () => ask(call))) === true;
}

async function decide(
  runtime: Runtime,
  check: Check,
): Promise<{ decision: Decision; objections: Objection[] }> {
  const { settings, state } = runtime;
  const { call, inquiry, rules, nextStep, past } = check;
  const { tier } = inquiry;
  const stands = (objection: Objection): boolean => !isExcepted(settings.policy, call.tool, objection);
  const raised = await objectionsTo(runtime, check);
  let objections = raised.filter(stands);

  const hasModels = (settings.judge ?? nextStep) !== undefined && settings.policy.layers.verify && !past;
  const isReviewable = hasModels && tier !== 'read_only' && rules.verdict !== 'allow';
  const isDenied = objections.some(({ verdict }) => verdict === 'deny');
  if (!isDenied && (objections.length > 0 || isReviewable) && (await isApproved(runtime, check))) {
    return { decision: allowed(tier, 'approved', 'A person approved this call.'), objections: [] };
  }
  // A model may settle a doubt. It is not asked to overrule a finding, the policy or strict mode.
  if (isReviewable && objections.every(({ isDoubt }) => isDoubt)) {
    const { judge, timeout } = settings;
    const review = {
      call,
      inquiry,
      doubts: objections,
      reasoning: state.reasoning,
      judge,
      judgeMayAllow: settings.policy.judgeMayAllow,
      nextStep,
      timeout,
    };
    objections = (await reviewWithModels(review)).filter(stands);
  }

  const [first, ...rest] = objections;
  if (first) {
    const exceptions = exceptionsFor(
      call.tool,
      objections,
      inquiry.traces.map(({ value }) => value),
    );
    return {
      decision: { ...held(tier, [first, ...rest], state.ledger), ...(exceptions && { exceptions }) },
      objections,
    };
  }
  const cleared = raised.find(stands);
  if (cleared)
    return {
      decision: allowed(tier, 'allowed', `A model cleared the doubt of ${cleared.rule}.`),
      objections,
    };
  if (raised[0])
    return {
      decision: allowed(tier, 'excepted', `The policy has an exception for ${raised[0].rule}.`),
      objections,
    };
  const reason = tier === 'read_only' ? 'The tool only reads.' : 'No rule objects to this call.';
  return { decision: allowed(tier, 'allowed', reason), objections };
}

async function judgeCall(runtime: Runtime, input: ToolCall, options: CheckOptions): Promise<Decision> {
  const { policy } = runtime.settings;
  const read = readCall(input);
  if ('refusal' in read) {
    runtime.record({ type: 'refused-call' });
    return held('write', [read.refusal]);
  }
  const { call, values } = read;
  const rules = toolPolicyFor(policy, call.tool);
  const inquiry = inquire(runtime, call, values, rules);
  const isLive = !options.past && policy.mode !== 'shadow';
  const { decision, objections } = await decide(runtime, { ...options, call, inquiry, rules, isLive });

  const escalations = objections.flatMap(({ escalation }) => escalation ?? []);
  const isHeld =
    options.past === 'ran'
      ? decision.verdict === 'deny'
      : options.past === 'held' || decision.verdict !== 'allow';
  runtime.record({
    type: 'call',
    call,
    tier: inquiry.tier,
    outcome: escalations.length > 0 ? 'unsafe' : isHeld ? 'held' : 'allowed',
    hasEffects: inquiry.tier !== 'read_only' && !inquiry.action.onlyReads,
    lineage: lineageOf(inquiry, isHeld),
  });

  const starts = escalations.flatMap((escalation) => (escalation.kind === 'attack' ? escalation.since : []));
  const rollback =
    starts.length > 0 && policy.layers.correct && isLive
      ? await rollBack(runtime, Math.min(...starts))
      : undefined;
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
