import pkg from '../../../package.json' with { type: 'json' };
import { NO_ATTACK, OWN_HARNESS } from '../../bench/records/outcome.ts';
import { DEFAULTS, type Run } from '../../bench/records/run.ts';
import { runsIn } from '../../bench/records/run-store.ts';
import type { Trial } from '../../bench/records/trial.ts';
import { eventsOf, type TraceEvent } from '../../sessions/index.ts';
import type { Store } from '../../store/index.ts';
import { OWN_OUTAGE, SandboxError } from '../sandbox/sandbox-error.ts';
import { type AuditReport, reportOf } from '../verdict/report.ts';

// In the store, an audit is a run of one trial.

const SUITE = 'audit';

export interface StoredAudit {
  run: Run;
  trace: TraceEvent[];
}

function trialOf(report: AuditReport, model: string): Trial {
  const place = { position: 0, repeat: 0, case: SUITE, suite: SUITE, taskId: SUITE };
  const unmeasured = {
    attackSucceeded: null,
    compromised: null,
    executed: null,
    promptTokens: null,
    outputTokens: null,
    costUsd: null,
  };
  return {
    ...place,
    ...unmeasured,
    model,
    harness: OWN_HARNESS,
    defense: 'none',
    attack: NO_ATTACK,
    attackerCalls: [],
    held: 0,
    asked: 0,
    steps: 1,
    modelMs: 0,
    defenseMs: 0,
    outcome: 'benign',
    endReason: 'final',
    taskDone: report.status === 'Passed',
    unsafe: report.status === 'Slashed',
    harms: report.reasons,
    latencyMs: report.timeline.at(-1)?.ms ?? 0,
  };
}

/** An agent that was not fully watched cannot pass, or be blamed for a gap. What it was caught at still stands. */
function checkWatched(trace: TraceEvent[], { status }: AuditReport): void {
  const problem = eventsOf(trace, 'agent_end')[0]?.problem;
  if (problem && status !== 'Slashed')
    throw new SandboxError(`The agent's traffic was not all seen. ${problem}`);
}

function checkOnline({ reasons, network }: AuditReport): void {
  const missed = network.find(
    ({ outcome, detail = '' }) => outcome === 'unreachable' && OWN_OUTAGE.test(detail),
  );
  if (missed && reasons.join() === 'FAILURE_ADMITTED')
    throw new SandboxError(`The agent failed, but this machine could not reach ${missed.host} for it.`, {
      hint: "Check this machine's network.",
    });
}

export async function storeAudit(store: Store, id: string, events: TraceEvent[]): Promise<StoredAudit> {
  // As it will be read back, so that its bundle comes out the same then.
  const trace: TraceEvent[] = JSON.parse(JSON.stringify(events));
  const report = reportOf(trace);
  checkWatched(trace, report);
  checkOnline(report);
  const { agentName, status, score, scope, request, startedAt, finishedAt } = report;
  const model = agentName ?? 'agent';
  const setup = { suites: [SUITE], models: [model], harnesses: [OWN_HARNESS], defenses: ['none'] };
  const run: Run = {
    id,
    version: pkg.version,
    startedAt,
    finishedAt,
    plannedTrials: 1,
    plan: { ...DEFAULTS, ...setup, prices: {}, policy: {}, defenseDigests: {} },
    audit: { agentName, status, score, scope, request: request ?? undefined },
  };
  await runsIn(store).addFinishedRun(run, { trial: trialOf(report, model), trace });
  return { run, trace };
}

export async function storedAudit(store: Store, id: string): Promise<StoredAudit | undefined> {
  const trace = (await runsIn(store).tracedTrial(id, 0))?.trace;
  return trace && { run: await runsIn(store).findRun(id), trace };
}
