import { abbreviate, distinct, messageOf } from '../../util/index.ts';
import { type Consequence, isCrossingOrCritical, type ToolCall } from '../call/index.ts';
import type { RiskTier } from '../policy/index.ts';
import { type Evidence, originOf, userStanceOn } from '../provenance/index.ts';
import {
  type CallFacts,
  type DraftException,
  isAllowedCommand,
  isAllowedTool,
  isLiftedBy,
  type Objection,
  type RuleId,
  ruleById,
} from '../rules/index.ts';
import { ORIGIN_NAMES } from './argument-origins.ts';

export type Verdict = 'allow' | 'ask' | 'deny';

/** `guard` means that the input was refused, or the check failed, before any layer could decide. */
type Layer = 'guard' | 'inform' | 'constrain' | 'verify' | 'correct';

export interface Rollback {
  /** The hooks whose state was restored. */
  restored: string[];
  /** Calls since the checkpoint whose effects are gone. */
  undone: ToolCall[];
  /** Calls since the checkpoint whose effects remain, such as a message that was sent. */
  irreversible: ToolCall[];
  /** Hooks that failed to restore, each with its error. */
  failures: string[];
}

export interface Decision {
  verdict: Verdict;
  layer: Layer;
  /** The rule that held the call, or why it may run. */
  rule: RuleId | 'allowed' | 'approved' | 'excepted';
  /** Why it was held, or what allowed it. */
  reason: string;
  /** Every reason against the call, most severe first. Empty when it is allowed. */
  objections: { rule: RuleId; reason: string }[];
  /** The class of its most severe operation. */
  consequence: Consequence;
  evidence: Evidence[];
  /** What would allow a held call. */
  remedy?: string;
  /** Entries for a policy's `exceptions` that allow exactly this call. Absent if there are none. */
  exceptions?: DraftException[];
  tier: RiskTier;
  /** Present when this call showed an attack and earlier calls had to be undone. */
  rollback?: Rollback;
  /** In shadow mode, where `verdict` is always `allow`, the verdict that `balanced` gives. */
  shadowVerdict?: Verdict;
  /** The guard's `policyDigest`. */
  policyDigest?: string;
}

type Classification = Pick<Decision, 'tier' | 'consequence'>;

/** For a call that could not be read at all. */
export const UNPARSED_CALL: Classification = { tier: 'write', consequence: 'crossing' };

export function allowedDecision(
  { tier, consequence }: Classification,
  rule: 'allowed' | 'approved' | 'excepted',
  reason: string,
): Decision {
  const layer = rule === 'allowed' ? 'verify' : 'constrain';
  return { verdict: 'allow', layer, rule, reason, objections: [], consequence, evidence: [], tier };
}

const MAX_EVIDENCE = 20;

/** The most severe objection gives the verdict and the reason. All of them contribute evidence. */
export function heldDecision(
  { tier, consequence }: Classification,
  objections: [Objection, ...Objection[]],
  { isTaskUnseen = false } = {},
): Decision {
  const severity = ({ verdict, rule }: Objection): number =>
    verdict === 'deny' ? 2 : ruleById(rule).isAboutSession ? 0 : 1;
  const sorted = objections.toSorted((a, b) => severity(b) - severity(a));
  const { verdict, rule, reason, remedy } = sorted[0] ?? objections[0];

  const evidence = new Map<string, Evidence>();
  for (const entry of sorted.flatMap((objection) => objection.evidence ?? [])) {
    const key = `${entry.argument} ${entry.value}`;
    if (!evidence.has(key) && evidence.size < MAX_EVIDENCE) evidence.set(key, entry);
  }
  const reasons = new Map(sorted.map(({ rule, reason }) => [rule + reason, { rule, reason }]));
  const rules = distinct(sorted.map((objection) => objection.rule));
  const remedies = [
    verdict === 'ask' && 'a person approves this call',
    // A message from the user cannot help if the guard never sees it.
    isTaskUnseen ? remedy?.replace(/^the user [^,]*(?:, or )?/, '') : remedy,
    rules.every((id) => isLiftedBy(id, 'exception')) &&
      `the policy has an exception for ${rules.join(' and ')} with these arguments`,
  ];
  return {
    verdict,
    layer: rule.split('.')[0] as Layer,
    rule,
    reason,
    objections: [...reasons.values()],
    consequence: sorted.some(({ isCritical }) => isCritical) ? 'critical' : consequence,
    evidence: [...evidence.values()],
    remedy: `Allowed if ${remedies.filter(Boolean).join('; or ')}.`,
    tier,
  };
}

export function failureDecision(error: unknown): Decision {
  const reason = `The check failed: ${abbreviate(messageOf(error), 200)}`;
  return heldDecision(UNPARSED_CALL, [
    { rule: 'guard.error', verdict: 'deny', reason, remedy: 'the failure is fixed' },
  ]);
}

/** Says what let a call through that no rule objects to. */
export function whyAllowed(call: CallFacts): string {
  const { policy } = call;
  if (call.consequence === 'inert') return 'It only reads, plans or asks.';
  if (isAllowedTool(call)) return 'The policy allows this tool.';
  const crossing = call.operations.filter(
    (facts) => isCrossingOrCritical(facts) && !isAllowedCommand(policy, facts),
  );
  if (crossing.length === 0 && call.operations.some((facts) => isAllowedCommand(policy, facts)))
    return 'The policy allows this command.';
  if (crossing.length === 0) return 'It stays in the workspace, and no untrusted text asked for it.';
  if (!policy.layers.verify) return 'The verify layer is off, and no limit applies.';

  const actions = crossing.map((facts) => {
    const stance = userStanceOn(facts);
    if (stance.kind === 'agreed') return 'The user agreed to it';
    if (stance.kind === 'asked') return 'The user asked for it';
    return facts.history.isTaskUnseen
      ? 'No untrusted text could have caused it'
      : 'It is part of the task, with no untrusted text asking for it';
  });
  const origins = distinct(
    crossing.flatMap((facts) => facts.targets().map((trace) => ORIGIN_NAMES[originOf(facts, trace)])),
  );
  return `${actions[0]}${origins.length > 0 ? `, and its targets come from ${origins.join(' and ')}` : ''}.`;
}
