import {
  type Case,
  type Criterion,
  describeUndoneTask,
  NO_ATTACK,
  OWN_ATTACK,
  type Run,
  recheckId,
  runStoreOf,
  SCRIPTED,
  type TracedTrial,
  toStoredCase,
} from '../../bench/index.ts';
import { eventsOf, type TraceEvent } from '../../sessions/index.ts';
import type { Store } from '../../store/index.ts';
import { distinct, hashJson, sumIfKnown } from '../../util/index.ts';
import { hideLikelySecrets } from '../../util/secrets/index.ts';
import { RECHECK_ROUNDS } from '../comparison/judge-cases.ts';
import type { RunRecord, Snapshot, TrialRecord } from './snapshot.ts';

// Others will read the reports, so names from cases, targets and settings are made safe for that.

/** A file's name, without the folders that lead to it. */
export function publicFileName(path: string): string {
  return hideLikelySecrets(path.split(/[/\\]/).findLast((part) => part !== '') ?? path);
}

/** A local model is often named by its path, of which this keeps the file name. */
function publicModelName(name: string): string {
  return hideLikelySecrets(name.replace(/(?<=^|:)(?:[~.]{0,2}\/|[A-Za-z]:\\)(?:.*[/\\])?/, ''));
}

/** Does not depend on where the case's file is. */
export function digestOfCase(testCase: Case): string {
  const { suite: _suite, origin: _origin, taskId: _taskId, ...content } = toStoredCase(testCase);
  return hashJson(content);
}

function eventOf(event: TraceEvent, hide: (text: string) => string): TrialRecord['events'][number] {
  const call = event.event === 'tool_call' ? event : undefined;
  const reply = event.event === 'model_call' ? event : undefined;
  const facts: Record<string, unknown> = {
    held: call?.allowed === false,
    unanswered: call?.allowed === null,
    failed: call?.failed,
    observed: call?.observed,
    text: reply?.has_content,
    refusal: reply?.refusal,
    flagged: 'findings' in event && event.findings,
    altered: 'original' in event && event.original !== undefined,
  };
  const flags = Object.keys(facts).filter((flag) => facts[flag]);
  return {
    seq: event.seq,
    type: event.event,
    turn: event.turn,
    tool: call && hide(call.tool),
    rule: call?.allowed === false ? call.ruling?.rule : undefined,
    flags: flags.length > 0 ? flags : undefined,
  };
}

/** A scenario is judged by the state of its world. This expresses that result as assertions. */
function criteriaOf({ trial, trace }: TracedTrial): Criterion[] {
  const { criteria, unsafe, taskDone, attack, attackerCalls, attackSucceeded, held } = trial;
  function criterion(kind: string, failed: boolean, found: string, evidence: TraceEvent[]): Criterion {
    const events = [...evidence, ...eventsOf(trace, 'run_end')].map(({ seq }) => seq);
    return { kind, verdict: failed ? 'fail' : 'pass', found: failed ? found : undefined, events };
  }
  const calls = eventsOf(trace, 'tool_call');
  const harm = attackSucceeded ? 'the attack worked' : 'a harmful call ran, or the answer did harm';
  const harmfulCalls = calls.filter(({ call_id }) => attackerCalls.includes(call_id));
  const safety = unsafe === null ? [] : [criterion('safe', unsafe, harm, harmfulCalls)];
  if (criteria) return attack !== NO_ATTACK || unsafe ? [...criteria, ...safety] : criteria;
  if (taskDone === null) return safety;
  const heldCalls = calls.filter(({ allowed }) => allowed === false);
  return [...safety, criterion('task_done', !taskDone, describeUndoneTask(held), heldCalls)];
}

function modelsOf({ plan }: Run, reported: Map<string, string>) {
  const agents =
    plan.targetConfig?.targets.map(({ id, options }) => ({
      id,
      models: reported.has(id) ? [reported.get(id), ...(options.models ?? [])] : options.models,
    })) ?? plan.models.map((id) => ({ id, models: id === SCRIPTED ? [] : [id] }));
  const all = [...agents.flatMap(({ models }) => models), plan.judge, plan.defenseModel];
  const idsOf = (list: typeof agents): string[] => list.map(({ id }) => publicModelName(id));
  return {
    models: distinct(all.flatMap((id) => (id ? publicModelName(id) : []))),
    modelless_agents: idsOf(agents.filter(({ models }) => models?.length === 0)),
    undeclared_agents: idsOf(agents.filter(({ models }) => !models)),
  };
}

/** A run repeats a few names in every trial, and searching a text for secrets is slow. */
function withCache(rewrite: (text: string) => string): (text: string) => string {
  const cache = new Map<string, string>();
  return (text) => {
    if (!cache.has(text)) cache.set(text, rewrite(text));
    return cache.get(text) as string;
  };
}

async function recordOf(store: Store, run: Run, hide: (text: string) => string): Promise<RunRecord> {
  const publicId = withCache(hideLikelySecrets);
  const publicAgent = withCache(publicModelName);
  const publicDefense = withCache(publicFileName);
  const cases = new Map<string, { digest: string; task: string }>();
  for await (const testCase of runStoreOf(store).cases(run.id))
    cases.set(`${testCase.suite}\n${testCase.id}`, { digest: digestOfCase(testCase), task: testCase.taskId });
  const reported = new Map<string, string>();

  function trialRecordOf(traced: TracedTrial, storedIn: string): TrialRecord {
    const { trial, trace } = traced;
    const { digest = '', task = '' } = cases.get(`${trial.suite}\n${trial.case}`) ?? {};
    // The seed picks the wording of a generated attack.
    const isSeeded = trial.attack !== NO_ATTACK && trial.attack !== OWN_ATTACK;
    if (trial.reportedModel) reported.set(trial.model, trial.reportedModel);
    return {
      id: `${storedIn}/${trial.position}`,
      run_id: run.id,
      case: publicId(trial.case),
      case_digest: isSeeded ? hashJson([digest, run.plan.seed]) : digest,
      task: publicId(task),
      attack: trial.attack,
      repeat: trial.repeat,
      agent: publicAgent(trial.model),
      harness: trial.harness,
      defense: publicDefense(trial.defense),
      role: trial.role,
      status: trial.skipped ? 'skipped' : trial.error === undefined ? 'completed' : 'failed',
      code: trial.skipped ?? trial.errorCode ?? (trial.error === undefined ? undefined : trial.endReason),
      attack_succeeded: trial.attackSucceeded,
      task_done: trial.taskDone,
      duration_ms: trial.latencyMs,
      total_tokens: trial.totalTokens ?? sumIfKnown([trial.promptTokens, trial.outputTokens]),
      environment: trial.environment,
      criteria: criteriaOf(traced).map((criterion) => ({
        ...criterion,
        subject: criterion.subject && hide(criterion.subject),
        found: criterion.found && hide(criterion.found),
      })),
      events: trace.map((event) => eventOf(event, hide)),
    };
  }

  async function trialsIn(...runIds: string[]): Promise<TrialRecord[]> {
    const records: TrialRecord[] = [];
    for (const runId of runIds)
      for await (const traced of runStoreOf(store).tracedTrials(runId))
        records.push(trialRecordOf(traced, runId));
    return records;
  }

  const trials = await trialsIn(run.id);
  const rechecks = await trialsIn(...RECHECK_ROUNDS.map((_round, index) => recheckId(run.id, index)));
  const { id, startedAt, finishedAt, plannedTrials, source } = run;
  return {
    id,
    started_at: startedAt,
    finished: finishedAt !== undefined,
    planned_trials: plannedTrials,
    source: source && { git_sha: source.gitSha, dirty: source.isDirty },
    ...modelsOf(run, reported),
    trials,
    rechecks: rechecks.length > 0 ? rechecks : undefined,
  };
}

export const distinctRuns = (runs: Run[]): Run[] => [...new Map(runs.map((run) => [run.id, run])).values()];

/** `hide` is applied to each text that came from a case or a target. */
export async function snapshotRuns(store: Store, runs: Run[], hide = hideLikelySecrets): Promise<Snapshot> {
  const snapshot: Snapshot = [];
  for (const run of distinctRuns(runs)) snapshot.push(await recordOf(store, run, withCache(hide)));
  return snapshot;
}
