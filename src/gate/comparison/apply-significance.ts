import type { TargetRole } from '../../bench/index.ts';
import { type Snapshot, trialVerdict } from '../snapshot/snapshot.ts';
import type { PairClass } from './classify.ts';
import { type Comparison, type Pair, sortAndCount } from './compare.ts';
import { type JudgedCase, judgeCases } from './judge-cases.ts';

function classOf(pair: Pair, { result, isFlaky }: JudgedCase): PairClass {
  if (pair.is_finding) return result === 'worse' ? pair.class : result === 'unconfirmed' ? result : 'flaky';
  const isChance = pair.class === 'fix' || (pair.class === 'infrastructure_error' && result === 'not_worse');
  return isFlaky && isChance ? 'flaky' : pair.class;
}

/** Reclassifies each pair from all the trials of its case, since one pair cannot tell chance from a real change. */
export function applySignificance(
  snapshot: Snapshot,
  comparison: Comparison,
  significance: number,
): Comparison {
  const byTrialId = new Map<string | undefined, JudgedCase & Pick<Pair, 'passes'>>();
  for (const judged of judgeCases(snapshot, comparison.compared, significance)) {
    const passed = (role: TargetRole): number =>
      judged.all.filter((pair) => trialVerdict(pair[role]) === 'pass').length;
    const passes = { plays: judged.all.length, baseline: passed('baseline'), candidate: passed('candidate') };
    for (const { candidate } of judged.planned) byTrialId.set(candidate.id, { ...judged, passes });
  }
  const pairs = comparison.pairs.map((pair) => {
    const judged = byTrialId.get(pair.candidate?.trial_id);
    if (!judged || pair.class === 'unchanged_pass') return pair;
    const kind = classOf(pair, judged);
    const reasons = [...pair.reasons];
    if (kind === 'unconfirmed' && judged.lostRechecks)
      reasons.push('too many of its rechecks ended in an error or were not run');
    return {
      ...pair,
      class: kind,
      reasons,
      is_finding: pair.is_finding && kind === pair.class,
      passes: judged.passes,
    };
  });
  return { ...comparison, ...sortAndCount(pairs) };
}
