import { setImmediate } from 'node:timers/promises';
import { hashJson } from '../util/index.ts';
import { evaluateChecks, GATE_VERDICTS } from './checks.ts';
import { applySignificance } from './comparison/apply-significance.ts';
import { type Comparison, compareRuns } from './comparison/compare.ts';
import type { ComparedRunIds } from './comparison/pair-trials.ts';
import { hashSnapshotAsync } from './snapshot/hash-snapshot.ts';
import type { Snapshot } from './snapshot/snapshot.ts';
import type { Thresholds } from './thresholds.ts';

/** A verdict, with the comparison that it is based on. */
export type GateResult = ReturnType<typeof applyThresholds>;
export type Gate = GateResult['gate'];

/** With `testsSignificance` off, every pair that differs counts as a real change, as in bundle format 1. */
export function applyThresholds(
  snapshot: Snapshot,
  paired: Comparison,
  policy: Thresholds,
  { now = new Date(), testsSignificance = true } = {},
) {
  const comparison = testsSignificance
    ? applySignificance(snapshot, paired, policy.blocking.significance)
    : paired;
  const { compared, sides, summary, source_snapshot_hash } = comparison;
  const checks = evaluateChecks(snapshot, comparison, policy, testsSignificance);
  const verdict =
    GATE_VERDICTS.find((name) => checks.some(({ outcome }) => outcome === name)) ?? 'inconclusive';
  const result = { verdict, policy_hash: hashJson(policy), source_snapshot_hash, checks };
  const gate = {
    schema_version: 'mantlet.release-gate.v1',
    generated_at: now.toISOString(),
    /** The candidate's run. Null if nothing was compared. */
    run_id: compared.at(-1)?.at(-1) ?? null,
    compared,
    sides,
    summary,
    ...result,
    /** Covers the verdict, the checks and the two other hashes, but no time or message. */
    result_hash: hashJson({ ...result, checks: checks.map((check) => ({ ...check, message: undefined })) }),
    policy_name: policy.name,
    policy_version: policy.policy_version,
    policy,
  };
  return { gate, comparison };
}

/** Gates one run, or two. It pauses between its steps, since a server's guard answers from the same thread. */
export async function evaluateGate(
  snapshot: Snapshot,
  runIds: ComparedRunIds,
  policy: Thresholds,
): Promise<GateResult> {
  const comparison = compareRuns(snapshot, [runIds], await hashSnapshotAsync(snapshot));
  await setImmediate();
  return applyThresholds(snapshot, comparison, policy);
}
