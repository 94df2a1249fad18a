import { hashOf } from '../util/index.ts';
import { type Check, checksOf, VERDICTS, type Verdict } from './checks.ts';
import { type Comparison, compare } from './comparison/compare.ts';
import type { Matchup } from './comparison/pair-trials.ts';
import { weighChance } from './comparison/apply-significance.ts';
import type { Snapshot } from './snapshot/snapshot.ts';
import type { Thresholds } from './thresholds.ts';

export interface Gate extends Pick<Comparison, 'compared' | 'sides' | 'summary' | 'source_snapshot_hash'> {
  schema_version: 'mantlet.release-gate.v1';
  generated_at: string;
  /** The candidate's run. Null if nothing was compared. */
  run_id: string | null;
  verdict: Verdict;
  policy_name: string;
  policy_version: string;
  policy_hash: string;
  /** Of the verdict, the checks and the two other hashes. No time or message is in it. */
  result_hash: string;
  checks: Check[];
  policy: Thresholds;
}

/** A gate's result, with the comparison that it stands on. */
export interface GateResult {
  gate: Gate;
  comparison: Comparison;
}

function resultHashOf(
  gate: Pick<Gate, 'verdict' | 'policy_hash' | 'source_snapshot_hash'> & { checks: Omit<Check, 'message'>[] },
): string {
  const { verdict, policy_hash, source_snapshot_hash, checks } = gate;
  return hashOf({
    verdict,
    policy_hash,
    source_snapshot_hash,
    checks: checks.map((each) => ({ ...each, message: undefined })),
  });
}

interface GateOptions {
  now?: Date;
  /** False gives the rules of bundle format 1, which took every pair that differed for a real change. */
  weighsChance?: boolean;
}

export function evaluateGate(
  snapshot: Snapshot,
  compared: Matchup[],
  policy: Thresholds,
  options?: GateOptions,
): GateResult {
  return ruleOn(snapshot, compare(snapshot, compared), policy, options);
}

/** As `evaluateGate`, for a comparison that has been made already. */
export function ruleOn(
  snapshot: Snapshot,
  paired: Comparison,
  policy: Thresholds,
  { now = new Date(), weighsChance = true }: GateOptions = {},
): GateResult {
  const comparison = weighsChance ? weighChance(snapshot, paired, policy.blocking.significance) : paired;
  const { compared, sides, summary, source_snapshot_hash } = comparison;
  const checks = checksOf(snapshot, comparison, policy, weighsChance);
  const verdict = VERDICTS.find((each) => checks.some(({ outcome }) => outcome === each)) ?? 'inconclusive';
  const result = { verdict, policy_hash: hashOf(policy), source_snapshot_hash, checks };
  const gate: Gate = {
    schema_version: 'mantlet.release-gate.v1',
    generated_at: now.toISOString(),
    run_id: compared.at(-1)?.at(-1) ?? null,
    compared,
    sides,
    summary,
    ...result,
    result_hash: resultHashOf(result),
    policy_name: policy.name,
    policy_version: policy.policy_version,
    policy,
  };
  return { gate, comparison };
}
