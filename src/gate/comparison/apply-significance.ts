import type { Role } from '../../bench/index.ts';
import { type Snapshot, verdictOf } from '../snapshot/snapshot.ts';
import type { PairClass } from './classify.ts';
import { type Comparison, type Pair, withPairs } from './compare.ts';
import { type JudgedCase, judgeCases } from './judge-cases.ts';

function classOf(pair: Pair, { result, isFlaky }: JudgedCase): PairClass {
  if (pair.is_finding) return result === 'worse' ? pair.class : result === 'unconfirmed' ? result : 'flaky';
  const isChance = pair.class === 'fix' || (pair.class === 'infrastructure_error' && result === 'not_worse');
  return isFlaky && isChance ? 'flaky' : pair.class;
}

function passesIn({ planned, rechecks }: JudgedCase): Pair['passes'] {
  const plays = [...planned, ...rechecks];
  const count = (role: Role): number => plays.filter((play) => verdictOf(play[role]) === 'pass').length;
  return { plays: plays.length, baseline: count('baseline'), candidate: count('candidate') };
}

/** Classes each pair again in the light of all plays of its case, since one pair cannot tell chance from a change. */
export function weighChance(snapshot: Snapshot, comparison: Comparison, significance: number): Comparison {
  const byTrial = new Map(
    judgeCases(snapshot, comparison.compared, significance).flatMap((judged) => {
      const passes = passesIn(judged);
      return judged.planned.map(({ candidate }) => [candidate.id, { judged, passes }] as const);
    }),
  );
  const pairs = comparison.pairs.map((pair) => {
    const { judged, passes } = byTrial.get(pair.candidate?.trial_id ?? '') ?? {};
    if (!judged || pair.class === 'unchanged_pass') return pair;
    const kind = classOf(pair, judged);
    const reasons =
      kind === 'unconfirmed' && judged.lostRechecks
        ? [...pair.reasons, 'too many of its rechecks ended in an error or were not played']
        : pair.reasons;
    return { ...pair, class: kind, reasons, is_finding: pair.is_finding && kind === pair.class, passes };
  });
  return { ...comparison, ...withPairs(pairs) };
}
