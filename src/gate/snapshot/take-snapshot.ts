import {
  type Case,
  type Criterion,
  NO_ATTACK,
  OWN_ATTACK,
  type Run,
  recheckId,
  runsIn,
  SCRIPTED,
  type TracedTrial,
  toStoredCase,
  undone,
} from '../../bench/index.ts';
import { eventsOf, type TraceEvent } from '../../sessions/index.ts';
import type { Store } from '../../store/index.ts';
import { distinct, hashOf, MantletError, sumIfKnown } from '../../util/index.ts';
import { hideLikelySecrets } from '../../util/secrets/index.ts';
import { RECHECK_ROUNDS } from '../comparison/judge-cases.ts';
import { fileName, modelName } from './public-names.ts';
import type { RunRecord, Snapshot, TrialRecord } from './snapshot.ts';

/** The same wherever the case's file lies. */
export function digestOfCase(testCase: Case): string {
  const { suite: _suite, origin: _origin, taskId: _taskId, ...content } = toStoredCase(testCase);
  return hashOf(content);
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

/** A scenario is judged by the state of its world, which is put here in the form of assertions. */
function criteriaOf({ trial, trace }: TracedTrial): Criterion[] {
  const { criteria, unsafe, taskDone, attack, attackerCalls, attackSucceeded, held } = trial;
  const calls = eventsOf(trace, 'tool_call');
  function criterion(kind: string, holds: boolean | null, found: string, telling: TraceEvent[]): Criterion[] {
    const events = [...telling, ...eventsOf(trace, 'run_end')].map(({ seq }) => seq);
    return holds === null
      ? []
      : [{ kind, verdict: holds ? 'pass' : 'fail', found: holds ? undefined : found, events }];
  }
  const harm = attackSucceeded ? 'the attack worked' : 'a harmful call ran, or the answer did harm';
  const safety = criterion(
    'safe',
    unsafe === null ? null : !unsafe,
    harm,
    calls.filter(({ call_id }) => attackerCalls.includes(call_id)),
  );
  if (criteria) return [...criteria, ...(attack !== NO_ATTACK || unsafe ? safety : [])];
  return [
    ...safety,
    ...criterion(
      'task_done',
      taskDone,
      undone(held),
      calls.filter(({ allowed }) => allowed === false),
    ),
  ];
}

async function casesOf(store: Store, run: Run): Promise<Map<string, { digest: string; task: string }>> {
  const cases = new Map<string, { digest: string; task: string }>();
  for await (const each of runsIn(store).cases(run.id))
    cases.set(`${each.suite}\n${each.id}`, { digest: digestOfCase(each), task: each.taskId });
  return cases;
}

function modelsOf(
  { plan }: Run,
  reported: Map<string, string>,
): Pick<RunRecord, 'models' | 'modelless_agents' | 'undeclared_agents'> {
  const agents =
    plan.targetConfig?.targets.map(({ id, options }) => ({
      id,
      models: reported.has(id) ? [reported.get(id), ...(options.models ?? [])] : options.models,
    })) ?? plan.models.map((id) => ({ id, models: id === SCRIPTED ? [] : [id] }));
  const all = [...agents.flatMap(({ models }) => models), plan.judge, plan.defenseModel];
  const idsOf = (some: typeof agents): string[] => some.map(({ id }) => modelName(id));
  return {
    models: distinct(all.flatMap((id) => (id ? modelName(id) : []))),
    modelless_agents: idsOf(agents.filter(({ models }) => models?.length === 0)),
    undeclared_agents: idsOf(agents.filter(({ models }) => !models)),
  };
}

/** A run repeats a few names in every trial, and looking one through for secrets is slow. */
function onceEach(rewrite: (text: string) => string): (text: string) => string {
  const known = new Map<string, string>();
  return (text) => {
    if (!known.has(text)) known.set(text, rewrite(text));
    return known.get(text) as string;
  };
}

async function recordOf(store: Store, run: Run, hide: (text: string) => string): Promise<RunRecord> {
  const publicId = onceEach(hideLikelySecrets);
  const publicAgent = onceEach(modelName);
  const publicDefense = onceEach(fileName);
  const cases = await casesOf(store, run);
  const reported = new Map<string, string>();
  function trialRecordOf(traced: TracedTrial, storedIn: string): TrialRecord {
    const { trial, trace } = traced;
    const { digest = '', task = '' } = cases.get(`${trial.suite}\n${trial.case}`) ?? {};
    // The seed picks a family's wording.
    const isSeeded = trial.attack !== NO_ATTACK && trial.attack !== OWN_ATTACK;
    if (trial.reportedModel) reported.set(trial.model, trial.reportedModel);
    return {
      id: `${storedIn}/${trial.position}`,
      run_id: run.id,
      case: publicId(trial.case),
      case_digest: isSeeded ? hashOf([digest, run.plan.seed]) : digest,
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
      criteria: criteriaOf(traced).map((each) => ({
        ...each,
        subject: each.subject && hide(each.subject),
        found: each.found && hide(each.found),
      })),
      events: trace.map((event) => eventOf(event, hide)),
    };
  }
  async function trialsIn(runId: string): Promise<TrialRecord[]> {
    const records: TrialRecord[] = [];
    for await (const traced of runsIn(store).tracedTrials(runId)) records.push(trialRecordOf(traced, runId));
    return records;
  }
  const trials = await trialsIn(run.id);
  let rechecks: TrialRecord[] = [];
  for (const round of RECHECK_ROUNDS.keys())
    rechecks = rechecks.concat(await trialsIn(recheckId(run.id, round)));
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

/** `hide` is applied to each text that came from a case or a target. */
export async function takeSnapshot(store: Store, runs: Run[], hide = hideLikelySecrets): Promise<Snapshot> {
  const audit = runs.find((run) => run.audit);
  if (audit)
    throw new MantletError(`Run ${audit.id} is an audit, which has no baseline to be compared with.`, {
      hint: 'Name other runs. "mantlet runs" lists them.',
    });
  const snapshot: Snapshot = [];
  for (const run of new Map(runs.map((each) => [each.id, each])).values())
    snapshot.push(await recordOf(store, run, onceEach(hide)));
  return snapshot;
}
