import { setImmediate } from 'node:timers/promises';
import { type Kysely, type Selectable, sql } from 'kysely';
import { deleteInBatches, inBatches, type Store, type Tables } from '../../store/index.ts';
import { MantletError } from '../../util/index.ts';
import type { Case } from '../cases/case.ts';
import type { Run, StopReason, StoredRun } from './run.ts';
import type { TracedTrial, Trial } from './trial.ts';

const PAGE_SIZE = 100;
/** Stored as `stopped` until a run has all its cases. Nothing finds such a run. */
const UNSTORED = 'unstored';

/** The loaders' schemas are slow to load, and a list of runs does not need them. */
const storedCases = () => import('../cases/stored-case.ts');

type RunListing = Pick<Run, 'id' | 'startedAt'>;
type TrialRow = Pick<Tables['trials'], 'position' | 'body' | 'trace'>;

export function toStoredRun(run: Run): StoredRun {
  if (!run.plan.targetConfig) return run;
  const { targetConfig, ...plan } = run.plan;
  const { targets: sides, ...settings } = targetConfig;
  return { ...run, plan: { ...plan, rig: { sides, ...settings } } };
}

export function fromStoredRun(run: StoredRun): Run {
  if (!run.plan.rig) return run;
  const { rig, ...plan } = run.plan;
  const { sides: targets, ...settings } = rig;
  return { ...run, plan: { ...plan, targetConfig: { targets, ...settings } } };
}

/** The id of the run that stores one round of a run's rechecks, which repeat the cases that got worse. */
export const recheckId = (runId: string, round = 0) => `${runId}${round > 0 ? `-${round + 1}` : ''}-recheck`;

function toRun({ body, finished_at, stopped }: Selectable<Tables['runs']>): Run {
  const state = { finishedAt: finished_at ?? undefined, stopped: stopped ?? undefined };
  return fromStoredRun({ ...JSON.parse(body), ...state });
}

function toTracedTrial({ body, trace }: TrialRow): TracedTrial {
  return { trial: JSON.parse(body), trace: JSON.parse(trace) };
}

/** Stores runs with their cases and trials. A trial is written once, whole, when it ends. */
export class RunStore {
  constructor(private readonly database: Kysely<Tables>) {}

  /** The cases are stored in short transactions, so that a server's checks do not wait for a large suite. */
  async createRun(run: Run, cases: Case[]): Promise<void> {
    const { database } = this;
    const { toStoredCase } = await storedCases();
    function* rows() {
      for (const [position, testCase] of cases.entries())
        yield { run_id: run.id, position, body: JSON.stringify(toStoredCase(testCase)) };
    }
    // A recheck that was killed here is created again under the same id.
    await this.deleteUnstored(run.id);
    const row = { id: run.id, started_at: run.startedAt, body: JSON.stringify(toStoredRun(run)) };
    await database
      .insertInto('runs')
      .values({ ...row, stopped: UNSTORED })
      .execute();
    try {
      await inBatches(
        rows(),
        ({ body }) => body.length,
        (batch) => database.insertInto('cases').values(batch).execute(),
      );
      await this.updateRun(run.id).set({ stopped: null }).execute();
    } catch (error) {
      await this.deleteUnstored(run.id).catch(() => {});
      throw error;
    }
  }

  async hasRun(runId: string): Promise<boolean> {
    return (await this.storedRuns().where('id', '=', runId).execute()).length > 0;
  }

  /** Lists the runs and any `others` together, newest first, without the runs that hold another run's rechecks. */
  async runs<Other extends RunListing = never>(others: Other[] = []): Promise<(Run | NoInfer<Other>)[]> {
    const query = this.storedRuns().where('id', 'not like', recheckId('%'));
    const runs = (await query.orderBy('started_at', 'desc').execute()).map(toRun);
    return [...runs, ...others].sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  }

  /** Finds a run by its id, a prefix of its id, or `latest`. `others` lists further records that the name may mean. */
  async findRun<Other extends RunListing = never>(
    name: string,
    others?: () => Promise<Other[]>,
  ): Promise<Run | NoInfer<Other>> {
    const [exact] = await this.storedRuns().where('id', '=', name).execute();
    if (exact) return toRun(exact);
    const runs = await this.runs(await others?.());
    const [run, second] = name === 'latest' ? runs.slice(0, 1) : runs.filter(({ id }) => id.startsWith(name));
    if (run && !second) return run;
    const latest = runs.slice(0, 3).map(({ id }) => id);
    const hint = runs[0]
      ? `The latest are ${latest.join(', ')}.`
      : 'No run is stored here. Is MANTLET_HOME or MANTLET_DATABASE_URL right?';
    const problem = run ? `Several runs have an id that begins "${name}".` : `There is no run "${name}".`;
    throw new MantletError(problem, { hint });
  }

  /** Without a reason, the run is finished and can no longer be resumed. */
  async endRun(runId: string, stopped?: StopReason): Promise<void> {
    const end = stopped ? { stopped } : { stopped: null, finished_at: new Date().toISOString() };
    await this.updateRun(runId).set(end).where('finished_at', 'is', null).execute();
  }

  /** Makes an unfinished run ready to go on, and deletes its trials at `positions`. */
  async reopenRun(runId: string, positions: number[]): Promise<void> {
    await this.updateRun(runId).set({ stopped: null }).execute();
    const deletion = this.database.deleteFrom('trials').where('run_id', '=', runId);
    for (const position of positions) await deletion.where('position', '=', position).execute();
  }

  /** A second write to a position is ignored, so a write whose acknowledgement was lost can be repeated. */
  async addTrial(runId: string, { trial, trace }: TracedTrial): Promise<void> {
    const row = { position: trial.position, body: JSON.stringify(trial), trace: JSON.stringify(trace) };
    await this.database
      .insertInto('trials')
      .values({ run_id: runId, ...row })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  /** What the run's model calls have cost in US dollars, including those of trials that were never recorded. */
  async cost(runId: string): Promise<number> {
    const [row] = await this.database
      .selectFrom('run_costs')
      .select('usd')
      .where('run_id', '=', runId)
      .execute();
    return row?.usd ?? 0;
  }

  async addCost(runId: string, usd: number): Promise<void> {
    await this.database
      .insertInto('run_costs')
      .values({ run_id: runId, usd })
      .onConflict((conflict) => conflict.column('run_id').doUpdateSet({ usd: sql`run_costs.usd + ${usd}` }))
      .execute();
  }

  async *cases(runId: string): AsyncGenerator<Case> {
    const { fromStoredCase } = await storedCases();
    for await (const { body } of this.pages('cases', runId, ['body'])) yield fromStoredCase(JSON.parse(body));
  }

  async trials(runId: string): Promise<Trial[]> {
    const trials: Trial[] = [];
    for await (const { body } of this.pages('trials', runId, ['body'])) trials.push(JSON.parse(body));
    return trials;
  }

  /** Each trial and its trace as JSON text, to search in. */
  trialTexts(runId: string): AsyncGenerator<TrialRow> {
    return this.pages('trials', runId, ['body', 'trace']);
  }

  async *tracedTrials(runId: string): AsyncGenerator<TracedTrial> {
    for await (const row of this.trialTexts(runId)) yield toTracedTrial(row);
  }

  async tracedTrial(runId: string, position: number): Promise<TracedTrial | undefined> {
    const [row] = await this.trialsOf(runId).selectAll().where('position', '=', position).execute();
    return row && toTracedTrial(row);
  }

  async countTrials(runId: string): Promise<number> {
    const [row] = await this.trialsOf(runId).select(this.database.fn.countAll().as('total')).execute();
    return Number(row?.total);
  }

  /** The trials from the position `start` up to, but without, `end`. */
  async trialsBetween(runId: string, start: number, end: number): Promise<Trial[]> {
    const query = this.trialsOf(runId)
      .select('body')
      .where('position', '>=', start)
      .where('position', '<', end);
    return (await query.orderBy('position').execute()).map(({ body }) => JSON.parse(body));
  }

  /** The report that this `version` of Mantlet cached for a finished run. It can always be computed again. */
  async summary(runId: string, version: string): Promise<unknown> {
    const query = this.database.selectFrom('summaries').select('body').where('run_id', '=', runId);
    const [row] = await query.where('version', '=', version).execute();
    return row && JSON.parse(row.body);
  }

  async cacheSummary(runId: string, version: string, summary: unknown): Promise<void> {
    const row = { version, body: JSON.stringify(summary) };
    await this.database
      .insertInto('summaries')
      .values({ run_id: runId, ...row })
      .onConflict((conflict) => conflict.column('run_id').doUpdateSet(row))
      .execute();
  }

  private storedRuns() {
    return this.database
      .selectFrom('runs')
      .selectAll()
      .where(sql<boolean>`coalesce(stopped, '') != ${UNSTORED}`);
  }

  private async deleteUnstored(runId: string): Promise<void> {
    const { database } = this;
    const isUnstored = sql<boolean>`id = ${runId} AND stopped = ${UNSTORED}`;
    const ofRun = sql<boolean>`run_id IN ${database.selectFrom('runs').select('id').where(isUnstored)}`;
    await deleteInBatches(database, { table: 'cases', key: 'position' }, ofRun);
    await database.deleteFrom('runs').where(isUnstored).execute();
  }

  private updateRun(runId: string) {
    return this.database.updateTable('runs').where('id', '=', runId);
  }

  private trialsOf(runId: string) {
    return this.database.selectFrom('trials').where('run_id', '=', runId);
  }

  /** Reads rows in order, a page at a time, so that a large run is never in memory at once. */
  private async *pages<Column extends 'body' | 'trace'>(
    table: 'cases' | 'trials',
    runId: string,
    columns: Column[],
  ) {
    for (let after: number | undefined = -1; after !== undefined; ) {
      const rows: { position: number }[] = await this.database
        .selectFrom(table as 'trials')
        .select(['position', ...(columns as ('body' | 'trace')[])])
        .where('run_id', '=', runId)
        .where('position', '>', after)
        .orderBy('position')
        .limit(PAGE_SIZE)
        .execute();
      yield* rows as Pick<TrialRow, Column | 'position'>[];
      after = rows.at(-1)?.position;
      // SQLite never yields to the event loop, and a server's guard answers from this same thread.
      if (rows.length === PAGE_SIZE) await setImmediate();
    }
  }
}

export const runStoreOf = (store: Store): RunStore => new RunStore(store.database);
