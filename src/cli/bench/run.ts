import { join } from 'node:path';
import manifest from '../../../package.json' with { type: 'json' };
import {
  checkOutFolder,
  createRun,
  executeRun,
  html,
  limitsBroken,
  loadSuites,
  makePlan,
  openPlayers,
  type Plan,
  type Players,
  type Results,
  type Run,
  resumedPlan,
  runsIn,
  selectCases,
  storedResults,
  writeFolder,
  writeReport,
} from '../../bench/index.ts';
import type { Experiment } from '../../config/index.ts';
import { recheck } from '../../gate/index.ts';
import { openStore, type Store, withLongWaits } from '../../store/index.ts';
import { type Environment, homeOf, makeHome, readEnvironment } from '../../util/files/index.ts';
import { MantletError, plural, round, UnavailableError } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { flagOf } from '../flags.ts';
import {
  downloadOptionsOf,
  experimentFromFlags,
  type Flags,
  readExperiment,
  readSettings,
} from '../settings.ts';
import { log, PROGRAM, print, printJson, reportProblem, safe } from '../terminal.ts';
import { Progress } from './render/progress.ts';
import { renderRun } from './render/run-report.ts';

type RunFlags = Flags & {
  resume?: string;
  out?: string;
  json?: boolean;
  local?: boolean;
  queue?: boolean;
  rechecks?: boolean;
};

const SLOW_STOP = 3000;

interface Opening {
  store: Store;
  run: Run;
  players: Players;
}

async function planOf(
  experiment: Experiment,
  guard: Pick<Plan, 'policy' | 'config'>,
  flags: RunFlags,
): Promise<Plan> {
  const { target } = experiment;
  const misfits =
    target === undefined ? ['baseline', 'candidate', 'baselineTarget', 'profile'] : ['model', 'harness'];
  const misfit = misfits.find((flag) => flags[flag] !== undefined);
  if (misfit) {
    throw new MantletError(
      `${flagOf(misfit)} ${target === undefined ? 'needs' : 'cannot go with'} --target.`,
      {
        hint: 'A target is an agent of your own, with its own model and loop.',
      },
    );
  }
  if (target === undefined) return makePlan(experiment, guard);
  if (flags.maxCost !== undefined && !experiment.judge && !experiment.defenseModel) {
    throw new MantletError("--max-cost cannot be kept, because a target's own spending cannot be seen.", {
      hint: 'Leave it out. On a target it limits only --judge and --defense-model.',
    });
  }
  const { rig, settings } = await (await import('../../bench/agents/targets/read-config.ts')).readRig({
    ...experiment,
    target,
  });
  return makePlan({ ...settings, ...experiment }, guard, rig);
}

async function begin(suites: string[], flags: RunFlags, environment: Environment): Promise<Opening> {
  const { experiment, guard } = await readSettings(suites, flags, environment, { playsTargets: true });
  const plan = await planOf(experiment, guard, flags);
  const cases = selectCases(
    await loadSuites(plan.suites, downloadOptionsOf(environment)),
    plan,
    reportProblem,
  );
  const open = (): Promise<Store> => openStore(homeOf(environment), environment, log);
  // Only PostgreSQL has workers to ask. SQLite waits, so that a run which is refused makes no state folder.
  const shared = environment.MANTLET_DATABASE_URL ? await open() : undefined;
  const players = await openPlayers(plan, {
    store: { cluster: shared?.cluster },
    environment,
    log,
    local: flags.local,
    queue: flags.queue,
  });
  try {
    const store = shared ?? (await open());
    const source =
      plan.rig &&
      (await (
        await import('../../util/files/git.ts')
      ).sourceOf('.', [homeOf(environment), flags.out ?? []].flat()));
    return {
      store,
      players,
      run: await createRun(store, plan, cases, {
        version: manifest.version,
        source,
        skipsRechecks: flags.rechecks === false || undefined,
      }),
    };
  } catch (error) {
    players.close();
    throw error;
  }
}

async function resume(
  id: string,
  suites: string[],
  flags: RunFlags,
  environment: Environment,
): Promise<Opening> {
  const store = await openStore(homeOf(environment), environment, log);
  const stored = await runsIn(store).findRun(id);
  const given = {
    ...(flags.experiment && (await readExperiment(flags.experiment))),
    ...experimentFromFlags(suites, flags),
  };
  const nameOf = (key: string): string => (key === 'suites' ? 'The suites' : flagOf(key));
  const run = { ...stored, plan: await resumedPlan(stored.plan, { ...given, config: flags.config }, nameOf) };
  return {
    store,
    run,
    players: await openPlayers(run.plan, { store, environment, log, local: flags.local, queue: flags.queue }),
  };
}

/** The first Ctrl-C stops the run in good order, and a second ends the process. */
async function play({ store, run, players }: Opening, { rechecks }: RunFlags): Promise<Run> {
  const interrupt = new AbortController();
  const stop = (): void => {
    interrupt.abort();
    setTimeout(log, SLOW_STOP, 'Still stopping. To end at once, press Ctrl-C again.').unref();
  };
  process.once('SIGINT', stop).once('SIGTERM', stop);
  let progress: Progress | undefined;
  try {
    return await executeRun(run, {
      store,
      players,
      signal: interrupt.signal,
      recheck: rechecks === false ? undefined : recheck,

      onStart(recorded) {
        log(`Run ${run.id}: ${plural(run.plannedTrials - recorded, 'trial')} to play.`);
        progress = new Progress(run.plannedTrials, recorded);
      },
      onRecheck(trials) {
        progress?.stop();
        log(`Some cases differ: ${plural(trials, 'more trial')} to play, to tell chance from a regression.`);
        progress = new Progress(trials, 0);
      },
      onTrial: (trial) => progress?.add(trial),
    });
  } catch (error) {
    if (!(error instanceof MantletError)) throw error;
    throw new (error instanceof UnavailableError ? UnavailableError : MantletError)(error.shortMessage, {
      hint: [error.hint ?? [], `To go on: ${PROGRAM} run --resume ${run.id}`].flat().join('\n'),
    });
  } finally {
    progress?.stop();
    players.close();
    process.off('SIGINT', stop).off('SIGTERM', stop);
  }
}

function capNotice(spent: number, { maxCost = 0 }: Plan): string {
  return round(spent, 9) < maxCost
    ? 'A server reported no token counts, so the cost cap cannot be kept.'
    : `Spent $${spent.toFixed(4)}, including an estimate for any request that timed out. Trials that the cap cut short are played again on --resume.`;
}

function exitCodeOf({ report: { status, stopped, breaches, rows }, run }: Results): number {
  if (stopped === 'signal') return EXIT.interrupted;
  // Errors elsewhere can skew a rate, but cannot mend an assertion.
  if (breaches.length > limitsBroken(rows, run.plan).length) return EXIT.finding;
  return status !== 'completed' ? EXIT.inconclusive : breaches.length > 0 ? EXIT.finding : EXIT.done;
}

export async function run(suites: string[], flags: RunFlags): Promise<number> {
  const environment = await readEnvironment();
  if (flags.out) await checkOutFolder(flags.out);
  // The report goes there, and no SQLite store will make it or find it read-only.
  else if (environment.MANTLET_DATABASE_URL) makeHome(homeOf(environment));
  const opening = await (flags.resume
    ? resume(flags.resume, suites, flags, environment)
    : begin(suites, flags, environment));
  const { store } = opening;
  const results = await storedResults(withLongWaits(store), await play(opening, flags));
  const { report } = results;

  const page = flags.out
    ? join(flags.out, 'report.html')
    : join(homeOf(environment), 'reports', `${report.runId}.html`);
  await (flags.out ? writeFolder(flags.out, results) : writeReport(page, html, results));
  const spent = await runsIn(store).cost(report.runId);
  await store.close();

  if (flags.json) await printJson(report);
  else await print(renderRun(results), `Report: ${safe(page)}`);
  const failed = results.trials.filter(({ error }) => error !== undefined);
  const { error } = (report.stopped && failed.findLast(({ outage }) => outage)) || failed[0] || {};
  if (report.status !== 'completed' && error) reportProblem(error);
  if (report.stopped === 'cost-cap') log(capNotice(spent, opening.run.plan));
  if (!results.run.finishedAt) {
    log(
      `To go on: ${PROGRAM} run --resume ${report.runId}${report.stopped === 'cost-cap' ? ' --max-cost USD' : ''}`,
    );
  }
  if (results.run.plan.rig?.sides.length === 2) log(`For a verdict: ${PROGRAM} gate ${report.runId}`);
  return exitCodeOf(results);
}
