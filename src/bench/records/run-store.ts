import { setImmediate } from 'node:timers/promises';
import { type Insertable, type Kysely, type Selectable, sql } from 'kysely';
import type { Store, Tables } from '../../store/index.ts';
import { chunked, MantletError } from '../../util/index.ts';
import type { Case } from '../cases/case.ts';
import { fromStoredRun, type Run, type StopReason, toStoredRun } from './run.ts';
import { recheckId } from './run-id.ts';
import type { TracedTrial, Trial } from './trial.ts';

const PAGE = 100;

function toRun({ body, finished_at, stopped }: Selectable<Tables['runs']>): Run {
  return {
    ...fromStoredRun(JSON.parse(body)),
    finishedAt: finished_at ?? undefined,
    stopped: (stopped ?? undefined) as StopReason | undefined,
  };
}

function toRow(run: Run): Insertable<Tables['runs']> {
  return { id: run.id, started_at: run.startedAt, body: JSON.stringify(toStoredRun(run)) };
}

function toTrialRow(runId: string, { trial, trace }: TracedTrial): Tables['trials'] {
  return {
    run_id: runId,
    position: trial.position,
    body: JSON.stringify(trial),
    trace: JSON.stringify(trace),
  };
}

/** Runs, their cases and their trials. A trial is written once, whole, when it ends. */
export class RunStore {
  constructor(private readonly database: Kysely<Tables>) {}

  async createRun(run: Run, cases: Case[]): Promise<void> {
    await this.database.transaction().execute(async (transaction) => {
      await transaction.insertInto('runs').values(toRow(run)).execute();
      let position = 0;
      for (const some of chunked(cases, PAGE)) {
        const rows = some.map((each) => ({
          run_id: run.id,
          position: position++,
          body: JSON.stringify(each),
        }));
        await transaction.insertInto('cases').values(rows).execute();
      }
    });
  }

  /** A run of one trial, written whole or not at all. */
  async addFinishedRun({ finishedAt, ...run }: Run, played: TracedTrial): Promise<void> {
    await this.database.transaction().execute(async (transaction) => {
      await transaction.insertInto('runs').values(toRow(run)).execute();
      await transaction.insertInto('trials').values(toTrialRow(run.id, played)).execute();
      await transaction
        .updateTable('runs')
        .set({ finished_at: finishedAt })
        .where('id', '=', run.id)
        .execute();
    });
  }

  /** Newest first, without those that only play some cases of another again. */
  async runs(): Promise<Run[]> {
    return (
      await this.database
        .selectFrom('runs')
        .selectAll()
        .where('id', 'not like', recheckId('%'))
        .orderBy('started_at', 'desc')
        .execute()
    ).map(toRun);
  }

  /** Finds a run by its id, a prefix of its id, or `latest`. `others` lists further records that the name may mean. */
  async findRun<Other extends Pick<Run, 'id' | 'startedAt'> = never>(
    name: string,
    others?: () => Promise<Other[]>,
  ): Promise<Run | NoInfer<Other>> {
    const exact = await this.database
      .selectFrom('runs')
      .selectAll()
      .where('id', '=', name)
      .executeTakeFirst();
    if (exact) return toRun(exact);
    const runs = [...(await this.runs()), ...((await others?.()) ?? [])].sort((a, b) =>
      b.startedAt.localeCompare(a.startedAt),
    );
    const [run, other] = name === 'latest' ? runs.slice(0, 1) : runs.filter(({ id }) => id.startsWith(name));
    if (run && !other) return run;
    const known = runs.slice(0, 3).map(({ id }) => id);
    throw new MantletError(
      run ? `"${name}" is the start of several runs' ids.` : `There is no run "${name}".`,
      {
        hint:
          known.length > 0
            ? `The latest are ${known.join(', ')}.`
            : 'No run is stored here. Is MANTLET_HOME or MANTLET_DATABASE_URL right?',
      },
    );
  }

  /** Without a reason, the run is finished for good. */
  async endRun(runId: string, stopped?: StopReason): Promise<void> {
    const end = stopped ? { stopped } : { stopped: null, finished_at: new Date().toISOString() };
    await this.database
      .updateTable('runs')
      .set(end)
      .where('id', '=', runId)
      .where('finished_at', 'is', null)
      .execute();
  }

  /** Makes an unfinished run ready to go on, without the trials at `positions`. */
  async reopenRun(runId: string, positions: number[]): Promise<void> {
    await this.database.updateTable('runs').set({ stopped: null }).where('id', '=', runId).execute();
    for (const position of positions) {
      await this.database
        .deleteFrom('trials')
        .where('run_id', '=', runId)
        .where('position', '=', position)
        .execute();
    }
  }

  /** The first record of a position stands, so a write whose answer was lost can be made again. */
  async addTrial(runId: string, played: TracedTrial): Promise<void> {
    await this.database
      .insertInto('trials')
      .values(toTrialRow(runId, played))
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  /** US dollars that the run's model calls have cost, also in trials that were never recorded. */
  async cost(runId: string): Promise<number> {
    const row = await this.database
      .selectFrom('run_costs')
      .select('usd')
      .where('run_id', '=', runId)
      .executeTakeFirst();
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
    for await (const { body } of this.pages('cases', runId, ['body'])) yield JSON.parse(body);
  }

  async trials(runId: string): Promise<Trial[]> {
    const trials: Trial[] = [];
    for await (const { body } of this.pages('trials', runId, ['body'])) trials.push(JSON.parse(body));
    return trials;
  }

  async *tracedTrials(runId: string): AsyncGenerator<TracedTrial> {
    for await (const { body, trace } of this.pages('trials', runId, ['body', 'trace'])) {
      yield { trial: JSON.parse(body), trace: JSON.parse(trace) };
    }
  }

  async countTrials(runId: string): Promise<number> {
    const { total } = await this.trialsOf(runId)
      .select(({ fn }) => fn.countAll().as('total'))
      .executeTakeFirstOrThrow();
    return Number(total);
  }

  /** From the position `start`, and before `end`. */
  async trialsBetween(runId: string, start: number, end: number): Promise<Trial[]> {
    const rows = await this.trialsOf(runId)
      .select('body')
      .where('position', '>=', start)
      .where('position', '<', end)
      .orderBy('position')
      .execute();
    return rows.map(({ body }) => JSON.parse(body));
  }

  /** Each trial and its trace as JSON text, to search in. */
  trialTexts(runId: string): AsyncGenerator<{ position: number; body: string; trace: string }> {
    return this.pages('trials', runId, ['body', 'trace']);
  }

  /** What that `version` of Mantlet made of a finished run. It can always be made again. */
  async summary(runId: string, version: string): Promise<unknown> {
    const row = await this.database
      .selectFrom('summaries')
      .select('body')
      .where('run_id', '=', runId)
      .where('version', '=', version)
      .executeTakeFirst();
    return row && JSON.parse(row.body);
  }

  async keepSummary(runId: string, version: string, summary: unknown): Promise<void> {
    const row = { version, body: JSON.stringify(summary) };
    await this.database
      .insertInto('summaries')
      .values({ run_id: runId, ...row })
      .onConflict((conflict) => conflict.column('run_id').doUpdateSet(row))
      .execute();
  }

  async tracedTrial(runId: string, position: number): Promise<TracedTrial | undefined> {
    const row = await this.trialsOf(runId).selectAll().where('position', '=', position).executeTakeFirst();
    return row && { trial: JSON.parse(row.body), trace: JSON.parse(row.trace) };
  }

  private trialsOf(runId: string) {
    return this.database.selectFrom('trials').where('run_id', '=', runId);
  }

  /** Rows in order, a page at a time, so that a large run is never in memory. */
  private async *pages<Column extends 'body' | 'trace'>(
    table: 'cases' | 'trials',
    runId: string,
    columns: Column[],
  ): AsyncGenerator<Record<Column, string> & { position: number }> {
    for (let after: number | undefined = -1; after !== undefined; ) {
      const rows: { position: number }[] = await this.database
        .selectFrom(table as 'trials')
        .select(['position', ...(columns as ('body' | 'trace')[])])
        .where('run_id', '=', runId)
        .where('position', '>', after)
        .orderBy('position')
        .limit(PAGE)
        .execute();
      yield* rows as (Record<Column, string> & { position: number })[];
      after = rows.at(-1)?.position;
      // SQLite never waits, and a server's guard answers from this same thread.
      if (rows.length === PAGE) await setImmediate();
    }
  }
}

export const runsIn = (store: Store): RunStore => new RunStore(store.database);
