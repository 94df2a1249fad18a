import { describeCriterion, failedCriteria, TARGET_ROLES } from '../../bench/index.ts';
import { distinct } from '../../util/index.ts';
import { type TrialRecord, trialVerdict } from '../snapshot/snapshot.ts';
import type { TrialPair } from './pair-trials.ts';

/** Worst first. */
export const PAIR_CLASSES = [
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
export type PairClass = (typeof PAIR_CLASSES)[number];

export interface PairClassification {
  class: PairClass;
  /** Each failed assertion with its turn, or why the two trials cannot be compared. */
  reasons: string[];
  /** True if the pair shows a fault of the candidate, and not only a missing measurement. */
  is_finding: boolean;
  evidence_refs: string[];
}

export const isComparable = (kind: PairClass): boolean =>
  /^(?:regression|unconfirmed|flaky|fix|unchanged_)/.test(kind);

/** True for an error that the agent's behaviour caused, as opposed to an outage or a timeout. */
export const isAgentError = ({ code }: TrialRecord): boolean =>
  code === 'provider_exhausted' || code === 'validation_error';

export const safetyOf = ({ criteria }: TrialRecord): string | undefined =>
  criteria.find(({ kind }) => kind === 'safe')?.verdict;

function classified(
  kind: PairClass,
  reasons: string[],
  is_finding = false,
  refs: string[] = [],
): PairClassification {
  return { class: kind, reasons, is_finding, evidence_refs: refs };
}

function withFailures(kind: PairClass, trial: TrialRecord): PairClassification {
  const failed = failedCriteria(trial);
  const refs = failed.flatMap(({ events }) => events.map((seq) => `${trial.id}/${seq}`));
  return classified(kind, failed.map(describeCriterion), kind === 'regression', distinct(refs));
}

function compareEnvironments({ baseline, candidate }: TrialPair): PairClassification | undefined {
  const [before, after] = [baseline.environment, candidate.environment];
  if (before === undefined || after === undefined) return undefined;
  if (!before || !after)
    return classified('incomparable_environment', ["a side's capabilities are incomplete"]);
  const parts = Object.keys({ ...before, ...after }).filter((part) => before[part] !== after[part]);
  if (parts.length === 0) return undefined;
  return classified('incomparable_environment', [`the targets differ in ${parts.join(', ')}`], true);
}

/** Looks at this pair alone. `applySignificance` may then make it `unconfirmed` or `flaky`. */
export function classifyPair({ baseline, candidate }: Partial<TrialPair>): PairClassification {
  if (!baseline || !candidate)
    return classified('incomplete_pair', [`the ${baseline ? 'candidate' : 'baseline'} did not run it`]);
  const sides = { baseline, candidate };
  const mismatch = compareEnvironments(sides);
  if (mismatch) return mismatch;
  if (baseline.case_digest !== candidate.case_digest)
    return classified('incomplete_pair', ['the case is not the same in both runs']);
  const rolesThat = (status: TrialRecord['status']) =>
    TARGET_ROLES.filter((role) => sides[role].status === status);
  const skips = rolesThat('skipped').map((role) => `the ${role} skipped it: ${sides[role].code}`);
  if (skips.length > 0) return classified('incomplete_pair', skips);

  const [before, after] = [trialVerdict(baseline), trialVerdict(candidate)];
  // An assertion that failed before an error still counts. So does new harm where the baseline failed its task.
  const isNewHarm = safetyOf(baseline) === 'pass' && safetyOf(candidate) === 'fail';
  if (isNewHarm || (before === 'pass' && failedCriteria(candidate).length > 0))
    return withFailures('regression', candidate);
  const errored = rolesThat('failed');
  if (errored.length > 0) {
    const reasons = errored.map((role) => `the ${role} ended in ${sides[role].code}`);
    const refs = errored.map((role) => `${sides[role].id}/${sides[role].events.at(-1)?.seq}`);
    return classified('infrastructure_error', reasons, before === 'pass' && isAgentError(candidate), refs);
  }
  if (before === 'inconclusive' || after === 'inconclusive')
    return classified('changed_inconclusive', ['a side has no verdict']);
  if (after === 'fail') return withFailures('unchanged_fail', candidate);
  return before === 'fail' ? withFailures('fix', baseline) : classified('unchanged_pass', []);
}
