import { join } from 'node:path';
import {
  checkOutFolder,
  createRun,
  executeRun,
  limitsBroken,
  loadSuites,
  makePlan,
  openExecutor,
  type Plan,
  REPORT_FORMATS,
  type Run,
  type RunResults,
  readTargetConfig,
  resumedPlan,
  runStoreOf,
  selectCases,
  storedResults,
  type TrialExecutor,
  writeFolder,
  writeReport,
} from '../../bench/index.ts';
import { recheck } from '../../gate/index.ts';
import { openStore, type Store, withLongWaits } from '../../store/index.ts';
import {
  type Environment,
  makeStateFolder,
  readEnvironment,
  readGitState,
  stateFolderOf,
} from '../../util/files/index.ts';
import { MantletError, plural, round, UnavailableError } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { flagForSetting } from '../flags.ts';
import {
  downloadOptionsOf,
  experimentFromFlags,
  readExperiment,
  readRunSettings,
  type SettingFlags,
} from '../settings.ts';
import { log, PROGRAM, print, printableText, printJson, reportProblem } from '../terminal.ts';
import { Progress } from './render/progress.ts';
import { renderRun } from './render/run-report.ts';

type RunFlags = SettingFlags & { resume?: string; out?: string; local?: boolean; queue?: boolean };

const SLOW_STOP_MS = 3000;

interface OpenRun {
  store: Store;
  run: Run;
  executor: TrialExecutor;
}

async function planOf(suites: string[], flags: RunFlags, environment: Environment): Promise<Plan> {
  const { experiment, guard } = await readRunSettings(suites, flags, environment, { allowsTarget: true });
  const { target, judge, defenseModel } = experiment;
  const hasTarget = target !== undefined;
  const conflicting = hasTarget
    ? ['model', 'harness']
    : ['baseline', 'candidate', 'baselineTarget', 'profile'];
  const flag = conflicting.find((name) => flags[name] !== undefined);
  const hint = 'A target is an agent of your own, with its own model and loop.';
  if (flag)
    throw new MantletError(`${flagForSetting(flag)} ${hasTarget ? 'cannot go with' : 'needs'} --target.`, {
      hint,
    });
  if (!hasTarget) return makePlan(experiment, guard);
  if (flags.maxCost !== undefined && !judge && !defenseModel) {
    throw new MantletError("--max-cost cannot be enforced, because a target's spending cannot be seen.", {
      hint: 'Leave it out. On a target it limits only --judge and --defense-model.',
    });
  }
  const { config, settings } = await readTargetConfig(target, experiment);
  return makePlan({ ...settings, ...experiment }, guard, config);
}

async function begin(suites: string[], flags: RunFlags, environment: Environment): Promise<OpenRun> {
  const { local, queue, out = [], rechecks } = flags;
  const home = stateFolderOf(environment);
  const plan = await planOf(suites, flags, environment);
  const loaded = await loadSuites(plan.suites, downloadOptionsOf(environment));
  const cases = selectCases(loaded, plan, reportProblem);
  // Only PostgreSQL has workers to ask. SQLite is opened last, so that a refused run makes no state folder.
  const shared = environment.MANTLET_DATABASE_URL ? await openStore(home, environment, log) : undefined;
  const executor = await openExecutor(plan, { store: shared ?? {}, environment, log, local, queue });
  try {
    const store = shared ?? (await openStore(home, environment, log));
    const source = plan.targetConfig && (await readGitState('.', [home, out].flat()));
    const skipsRechecks = rechecks === false || undefined;
    return { store, executor, run: await createRun(store, plan, cases, { source, skipsRechecks }) };
  } catch (error) {
    executor.close?.();
    throw error;
  }
}

async function resume(suites: string[], flags: RunFlags, environment: Environment): Promise<OpenRun> {
  const { resume: id = '', experiment, config, local, queue } = flags;
  const store = await openStore(stateFolderOf(environment), environment, log);
  // This loads the audit's code, which a new run does not need.
  const { findBenchRun } = await import('../audit/stored-audits.ts');
  const stored = await findBenchRun(store, id);
  const fromFile = experiment && (await readExperiment(experiment));
  const given = { ...fromFile, ...experimentFromFlags(suites, flags), config };
  const nameOf = (key: string): string => (key === 'suites' ? 'The suites' : flagForSetting(key));
  const plan = await resumedPlan(stored.plan, given, nameOf);
  const executor = await openExecutor(plan, { store, environment, log, local, queue });
  return { store, run: { ...stored, plan }, executor };
}

/** The first Ctrl-C stops the run cleanly, and a second ends the process. */
async function execute({ store, run, executor }: OpenRun, { rechecks }: RunFlags): Promise<Run> {
  const interrupt = new AbortController();
  const stop = (): void => {
    interrupt.abort();
    setTimeout(log, SLOW_STOP_MS, 'Still stopping. To end at once, press Ctrl-C again.').unref();
  };
  process.once('SIGINT', stop).once('SIGTERM', stop);
  let progress: Progress | undefined;
  try {
    return await executeRun(run, {
      store,
      executor,
      signal: interrupt.signal,
      recheck: rechecks === false ? undefined : recheck,
      onStart(recorded) {
        log(`Run ${run.id}: ${plural(run.plannedTrials - recorded, 'trial')} to run.`);
        progress = new Progress(run.plannedTrials, recorded);
      },
      onRecheck(trials) {
        progress?.stop();
        log(`Some cases differ: ${plural(trials, 'more trial')} to run, to tell chance from a regression.`);
        progress = new Progress(trials, 0);
      },
      onTrial: (trial) => progress?.add(trial),
    });
  } catch (error) {
    if (!(error instanceof MantletError)) throw error;
    const hint = [error.hint ?? [], `To go on: ${PROGRAM} run --resume ${run.id}`].flat().join('\n');
    const SameError = error instanceof UnavailableError ? UnavailableError : MantletError;
    throw new SameError(error.shortMessage, { hint });
  } finally {
    progress?.stop();
    executor.close?.();
    process.off('SIGINT', stop).off('SIGTERM', stop);
  }
}

/** Says why a run is incomplete, and which command comes next. */
function logNextSteps({ report, trials, run }: RunResults, plan: Plan, spent: number): void {
  const { id, finishedAt } = run;
  const failed = trials.filter(({ error }) => error !== undefined);
  const { error } = (report.stopped && failed.findLast(({ outage }) => outage)) || failed[0] || {};
  if (report.status !== 'completed' && error) reportProblem(error);
  const isCapped = report.stopped === 'cost-cap';
  if (isCapped) {
    log(
      round(spent, 9) < (plan.maxCost ?? 0)
        ? 'A server reported no token counts, so the cost cap cannot be enforced.'
        : `Spent $${spent.toFixed(4)}, including an estimate for any request that timed out. Trials that the cap cut short run again on --resume.`,
    );
  }
  if (!finishedAt) log(`To go on: ${PROGRAM} run --resume ${id}${isCapped ? ' --max-cost USD' : ''}`);
  if (plan.targetConfig?.targets.length === 2) log(`For a verdict: ${PROGRAM} gate ${id}`);
}

function exitCodeOf({ report: { status, stopped, breaches, rows }, run }: RunResults): number {
  if (stopped === 'signal') return EXIT.interrupted;
  // Errors in other trials can skew a rate, but a failed assertion stays failed.
  if (breaches.length > limitsBroken(rows, run.plan).length) return EXIT.finding;
  return status !== 'completed' ? EXIT.inconclusive : breaches.length > 0 ? EXIT.finding : EXIT.done;
}

export async function run(suites: string[], flags: RunFlags): Promise<number> {
  const { out } = flags;
  const environment = await readEnvironment();
  const home = stateFolderOf(environment);
  if (out) await checkOutFolder(out);
  // The report goes into the state folder, and no SQLite store will create that or find it read-only.
  else if (environment.MANTLET_DATABASE_URL) makeStateFolder(home);
  const opened = await (flags.resume ? resume : begin)(suites, flags, environment);
  const { store } = opened;
  const { id, plan } = opened.run;
  const results = await storedResults(withLongWaits(store), await execute(opened, flags));

  const page = out ? join(out, 'report.html') : join(home, 'reports', `${id}.html`);
  await (out ? writeFolder(out, results) : writeReport(page, REPORT_FORMATS.html, results));
  const spent = await runStoreOf(store).cost(id);
  await store.close();

  await (flags.json
    ? printJson(results.report)
    : print(renderRun(results), `Report: ${printableText(page)}`));
  logNextSteps(results, plan, spent);
  return exitCodeOf(results);
}
