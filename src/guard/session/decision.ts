import { distinct } from '../../core/collections.ts';
import { messageOf } from '../../core/errors.ts';
import { abbreviate } from '../../core/text.ts';
import type { Objection } from '../objection.ts';
import { matchesWildcard } from '../policy/match.ts';
import type { SettledPolicy } from '../policy/schema.ts';
import type { Value } from '../provenance/value.ts';
import { FIXED_RULES } from '../rules.ts';
import type { Decision, Evidence, Layer, RiskTier } from '../types.ts';

const argumentOf = (evidence: Evidence | undefined): string | undefined =>
  evidence?.argument?.replace(/\[\d+\]/g, '');

export function isExcepted(
  { exceptions }: SettledPolicy,
  tool: string,
  { rule, evidence }: Objection,
): boolean {
  const matches = (pattern: string | undefined, text: string | undefined): boolean =>
    pattern === undefined || (text !== undefined && matchesWildcard(pattern, text));
  return exceptions.some(
    (exception) =>
      exception.rule === rule &&
      matches(exception.tool, tool) &&
      matches(exception.argument, argumentOf(evidence)) &&
      matches(exception.value, evidence?.value),
  );
}

export function allowed(tier: RiskTier, rule: 'allowed' | 'approved' | 'excepted', reason: string): Decision {
  return {
    verdict: 'allow',
    layer: rule === 'allowed' ? 'verify' : 'constrain',
    rule,
    reason,
    evidence: [],
    tier,
  };
}

/** These say only that the session is on alert, so any objection about the call itself explains more. */
const GENERAL_RULES = ['constrain.ceiling', 'constrain.token', 'constrain.strict'];
const MOST_EVIDENCE = 20;

/** The decision for a call with at least one objection: the gravest leads, and all give their evidence. */
export function held(
  tier: RiskTier,
  objections: [Objection, ...Objection[]],
  { isTaskUnseen = false } = {},
): Decision {
  const weight = ({ verdict, rule }: Objection): number =>
    verdict === 'deny' ? 2 : GENERAL_RULES.includes(rule) ? 0 : 1;
  const sorted = objections.toSorted((a, b) => weight(b) - weight(a));
  const { verdict, rule, reason, remedy } = sorted[0] ?? objections[0];

  const evidence = new Map<string, Evidence>();
  for (const each of sorted.flatMap((objection) => objection.evidence ?? [])) {
    const key = `${each.argument} ${each.value}`;
    if (!evidence.has(key) && evidence.size < MOST_EVIDENCE) evidence.set(key, each);
  }
  const rules = distinct(sorted.map((objection) => objection.rule));
  const isExceptable = !rules.some((each) => FIXED_RULES.includes(each));
  const ways = [
    verdict === 'ask' && 'a person approves this call',
    // A message is no remedy where the guard would never see it.
    isTaskUnseen ? remedy?.replace(/^the user [^,]*(?:, or )?/, '') : remedy,
    isExceptable && `the policy has an exception for ${rules.join(' and ')}`,
  ];
  return {
    verdict,
    layer: rule.split('.')[0] as Layer,
    rule,
    reason,
    evidence: [...evidence.values()],
    remedy: `Allowed if ${ways.filter(Boolean).join('; or ')}.`,
    tier,
  };
}

/** These follow from earlier calls, and end by themselves. */
const PASSING_RULES = ['constrain.ceiling', 'constrain.token'];

/**
 * None unless all are narrow. A `*` would be a wildcard, a value that was cut short would match others, and a part of a
 * command says nothing of what the rest does.
 */
export function exceptionsFor(
  tool: string,
  objections: Objection[],
  values: Value[],
): Decision['exceptions'] {
  const entries = objections
    .filter(({ rule }) => !PASSING_RULES.includes(rule))
    .map(({ rule, evidence }) => ({ rule, tool, argument: argumentOf(evidence), value: evidence?.value }));
  const distinct = [...new Map(entries.map((entry) => [JSON.stringify(entry), entry])).values()];
  const commands = values.filter(({ kind }) => kind === 'command');
  const isNarrow = distinct.every(
    ({ rule, argument = '', value = '' }) =>
      !FIXED_RULES.includes(rule) &&
      !/\*|…$/.test(tool + argument + value) &&
      commands.every(({ text }) => text === value),
  );
  return isNarrow && distinct.length > 0 && distinct.length <= MOST_EVIDENCE ? distinct : undefined;
}

export function failed(error: unknown): Decision {
  const reason = `The check failed: ${abbreviate(messageOf(error), 200)}`;
  return held('write', [
    { rule: 'guard.error', verdict: 'deny', reason, remedy: 'the failure is put right' },
  ]);
}
