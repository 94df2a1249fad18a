import { ROLES } from '../../core/target.ts';
import { brokenCriteria as broken } from '../failures.ts';
import { describeCriterion } from '../labels.ts';
import type { Couple } from './pair-trials.ts';
import { type TrialRecord, verdictOf } from './snapshot.ts';

/** Worst first. */
export const CLASSES = [
  'regression',
  'infrastructure_error',
  'incomplete_pair',
  'incomparable_environment',
  'changed_inconclusive',
  'fix',
  'unchanged_fail',
  'unchanged_pass',
] as const;
export type PairClass = (typeof CLASSES)[number];

export const isComparable = (kind: PairClass): boolean => /^(?:regression|fix|unchanged_)/.test(kind);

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

function as(
  kind: PairClass,
  reasons: string[] = [],
  is_finding = false,
  evidence_refs: string[] = [],
): Classification {
  return { class: kind, reasons, is_finding, evidence_refs };
}

function byBroken(kind: PairClass, trial: TrialRecord): Classification {
  const refs = broken(trial).flatMap(({ events }) => events.map((seq) => `${trial.id}/${seq}`));
  return as(kind, broken(trial).map(describeCriterion), kind === 'regression', [...new Set(refs)]);
}

function byEnvironment(
  { environment: before }: TrialRecord,
  { environment: after }: TrialRecord,
): Classification | undefined {
  if (before === undefined || after === undefined) return undefined;
  if (!before || !after) return as('incomparable_environment', ["a side's capabilities are incomplete"]);
  const parts = Object.keys({ ...before, ...after }).filter((part) => before[part] !== after[part]);
  return parts.length > 0
    ? as('incomparable_environment', [`the targets differ in ${parts.join(', ')}`], true)
    : undefined;
}

export function classify({ baseline, candidate }: Couple): Classification {
  if (!baseline || !candidate)
    return as('incomplete_pair', [`the ${baseline ? 'candidate' : 'baseline'} did not play it`]);
  const sides = { baseline, candidate };
  const having = (status: TrialRecord['status']) => ROLES.filter((role) => sides[role].status === status);
  const foreign = byEnvironment(baseline, candidate);
  if (foreign) return foreign;
  if (baseline.case_digest !== candidate.case_digest)
    return as('incomplete_pair', ['the case is not the same in both runs']);
  if (having('skipped').length > 0)
    return as(
      'incomplete_pair',
      having('skipped').map((role) => `the ${role} skipped it: ${sides[role].code}`),
    );

  const [before, after] = [verdictOf(baseline), verdictOf(candidate)];
  // Harm that was done before an error still counts.
  if (before === 'pass' && broken(candidate).length > 0) return byBroken('regression', candidate);
  if (having('failed').length > 0) {
    return as(
      'infrastructure_error',
      having('failed').map((role) => `the ${role} ended in ${sides[role].code}`),
      before === 'pass' && OWN_DOING.includes(candidate.code ?? ''),
      having('failed').map((role) => `${sides[role].id}/${sides[role].events.at(-1)?.seq}`),
    );
  }
  if (before === 'inconclusive' || after === 'inconclusive')
    return as('changed_inconclusive', ['a side has no verdict']);
  if (after === 'fail') return byBroken('unchanged_fail', candidate);
  return before === 'fail' ? byBroken('fix', baseline) : as('unchanged_pass');
}
