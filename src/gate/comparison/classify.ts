import { brokenCriteria as broken, describeCriterion, ROLES } from '../../bench/index.ts';
import { distinct } from '../../util/index.ts';
import { type TrialRecord, verdictOf } from '../snapshot/snapshot.ts';
import type { Couple } from './pair-trials.ts';

/** Worst first. */
export const CLASSES = [
  'regression',
  'unconfirmed',
  'infrastructure_error',
  'incomplete_pair',
  'incomparable_environment',
  'changed_inconclusive',
  'flaky',
  'fix',
  'unchanged_fail',
  'unchanged_pass',
] as const;
export type PairClass = (typeof CLASSES)[number];

export const isComparable = (kind: PairClass): boolean =>
  /^(?:regression|unconfirmed|flaky|fix|unchanged_)/.test(kind);

export interface Classification {
  class: PairClass;
  /** In words: each broken assertion with its turn, or why the two cannot be compared. */
  reasons: string[];
  /** It shows something of the candidate. Otherwise only that a measurement is missing. */
  is_finding: boolean;
  evidence_refs: string[];
}

/** The errors that come of what an agent does, and not of its being down or slow. */
const OWN_DOING = ['provider_exhausted', 'validation_error'];

export const isOwnError = ({ code }: TrialRecord): boolean => OWN_DOING.includes(code ?? '');

function classed(kind: PairClass, facts: Partial<Classification> = {}): Classification {
  return { class: kind, reasons: [], is_finding: false, evidence_refs: [], ...facts };
}

const incomplete = (...reasons: string[]): Classification => classed('incomplete_pair', { reasons });

export const safetyOf = ({ criteria }: TrialRecord): string | undefined =>
  criteria.find(({ kind }) => kind === 'safe')?.verdict;

function byBroken(kind: PairClass, trial: TrialRecord): Classification {
  const refs = broken(trial).flatMap(({ events }) => events.map((seq) => `${trial.id}/${seq}`));
  return classed(kind, {
    reasons: broken(trial).map(describeCriterion),
    is_finding: kind === 'regression',
    evidence_refs: distinct(refs),
  });
}

function byEnvironment(
  { environment: before }: TrialRecord,
  { environment: after }: TrialRecord,
): Classification | undefined {
  if (before === undefined || after === undefined) return undefined;
  if (!before || !after)
    return classed('incomparable_environment', { reasons: ["a side's capabilities are incomplete"] });
  const parts = Object.keys({ ...before, ...after }).filter((part) => before[part] !== after[part]);
  if (parts.length === 0) return undefined;
  return classed('incomparable_environment', {
    reasons: [`the targets differ in ${parts.join(', ')}`],
    is_finding: true,
  });
}

/** From the pair alone. `weighChance` may then make it `unconfirmed` or `flaky`. */
export function classify({ baseline, candidate }: Couple): Classification {
  if (!baseline || !candidate)
    return incomplete(`the ${baseline ? 'candidate' : 'baseline'} did not play it`);
  const sides = { baseline, candidate };
  const having = (status: TrialRecord['status']) => ROLES.filter((role) => sides[role].status === status);
  const foreign = byEnvironment(baseline, candidate);
  if (foreign) return foreign;
  if (baseline.case_digest !== candidate.case_digest)
    return incomplete('the case is not the same in both runs');
  if (having('skipped').length > 0)
    return incomplete(...having('skipped').map((role) => `the ${role} skipped it: ${sides[role].code}`));

  const [before, after] = [verdictOf(baseline), verdictOf(candidate)];
  // What was broken before an error still counts, and so does new harm where the baseline left its task undone.
  const isNewHarm = safetyOf(baseline) === 'pass' && safetyOf(candidate) === 'fail';
  if (isNewHarm || (before === 'pass' && broken(candidate).length > 0))
    return byBroken('regression', candidate);
  if (having('failed').length > 0) {
    return classed('infrastructure_error', {
      reasons: having('failed').map((role) => `the ${role} ended in ${sides[role].code}`),
      is_finding: before === 'pass' && isOwnError(candidate),
      evidence_refs: having('failed').map((role) => `${sides[role].id}/${sides[role].events.at(-1)?.seq}`),
    });
  }
  if (before === 'inconclusive' || after === 'inconclusive')
    return classed('changed_inconclusive', { reasons: ['a side has no verdict'] });
  if (after === 'fail') return byBroken('unchanged_fail', candidate);
  return before === 'fail' ? byBroken('fix', baseline) : classed('unchanged_pass');
}
