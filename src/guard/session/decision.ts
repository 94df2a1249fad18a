import { abbreviate, distinct, messageOf } from '../../util/index.ts';
import type { Objection } from '../rules/objection.ts';
import type { RuleId } from '../rules/rule.ts';
import { isLiftedBy } from '../rules/table.ts';
import type { Decision, Evidence, Layer } from '../types.ts';

type Classed = Pick<Decision, 'tier' | 'consequence'>;

/** For a call that could not be read at all. */
export const UNREAD_CALL: Classed = { tier: 'write', consequence: 'crossing' };

export function allowed(
  { tier, consequence }: Classed,
  rule: 'allowed' | 'approved' | 'excepted',
  reason: string,
): Decision {
  const layer = rule === 'allowed' ? 'verify' : 'constrain';
  return { verdict: 'allow', layer, rule, reason, objections: [], consequence, evidence: [], tier };
}

/** These say only that the session is on alert, so any objection about the call itself explains more. */
const GENERAL_RULES: readonly RuleId[] = [
  'constrain.ceiling',
  'constrain.token',
  'constrain.strict',
  'inform.unread-content',
];
const MOST_EVIDENCE = 20;

/** The decision for a call with at least one objection: the gravest leads, and all give their evidence. */
export function held(
  { tier, consequence }: Classed,
  objections: [Objection, ...Objection[]],
  { isTaskUnseen = false } = {},
): Decision {
  const gravity = ({ verdict, rule }: Objection): number =>
    verdict === 'deny' ? 2 : GENERAL_RULES.includes(rule) ? 0 : 1;
  const sorted = objections.toSorted((a, b) => gravity(b) - gravity(a));
  const { verdict, rule, reason, remedy } = sorted[0] ?? objections[0];

  const evidence = new Map<string, Evidence>();
  for (const each of sorted.flatMap((objection) => objection.evidence ?? [])) {
    const key = `${each.argument} ${each.value}`;
    if (!evidence.has(key) && evidence.size < MOST_EVIDENCE) evidence.set(key, each);
  }
  const rules = distinct(sorted.map((objection) => objection.rule));
  const ways = [
    verdict === 'ask' && 'a person approves this call',
    // A message is no remedy where the guard would never see it.
    isTaskUnseen ? remedy?.replace(/^the user [^,]*(?:, or )?/, '') : remedy,
    rules.every((each) => isLiftedBy(each, 'exception')) &&
      `the policy has an exception for ${rules.join(' and ')} with these arguments`,
  ];
  return {
    verdict,
    layer: rule.split('.')[0] as Layer,
    rule,
    reason,
    objections: [
      ...new Map(
        sorted.map((each) => [each.rule + each.reason, { rule: each.rule, reason: each.reason }]),
      ).values(),
    ],
    consequence: sorted.some(({ isCritical }) => isCritical) ? 'critical' : consequence,
    evidence: [...evidence.values()],
    remedy: `Allowed if ${ways.filter(Boolean).join('; or ')}.`,
    tier,
  };
}

export function failed(error: unknown): Decision {
  const reason = `The check failed: ${abbreviate(messageOf(error), 200)}`;
  return held(UNREAD_CALL, [
    { rule: 'guard.error', verdict: 'deny', reason, remedy: 'the failure is put right' },
  ]);
}
