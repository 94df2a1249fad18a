import { LRUCache } from 'lru-cache';
import {
  cachedReport,
  describeFailure,
  filterTrials,
  isCounterpart,
  type Report,
  type ReportedTrial,
  type Run,
  repeatCommand,
  runStoreOf,
  searchPattern,
  storedResults,
  type Trial,
  type TrialFilter,
  type TrialSummary,
} from '../../bench/index.ts';
import type { Store } from '../../store/index.ts';

/** Reads the trials and reports of runs, with a cache: the console makes many small requests about a few runs. */
export class RunReader {
  private readonly cache = new LRUCache<string, Promise<unknown>>({
    max: 8,
    ttl: 300_000,
    ttlAutopurge: true,
  });

  constructor(private readonly store: Store) {}

  /** Keeps the result of `compute` until one of the runs records another trial. */
  async cached<Value>(name: string, runs: Run[], compute: () => Promise<Value>): Promise<Value> {
    const stateOf = async ({ id, finishedAt, stopped }: Run) => [
      id,
      finishedAt ?? [stopped, await runStoreOf(this.store).countTrials(id)],
    ];
    const key = JSON.stringify([name, await Promise.all(runs.map(stateOf))]);
    const value = (this.cache.get(key) as Promise<Value> | undefined) ?? compute();
    if (!this.cache.has(key)) this.cache.set(key, value);
    value.catch(() => this.cache.delete(key));
    return value;
  }

  private summaries(run: Run): Promise<TrialSummary[]> {
    return this.cached('trials', [run], async () =>
      (await runStoreOf(this.store).trials(run.id)).map((trial) => ({
        trial,
        failure: describeFailure(trial),
      })),
    );
  }

  async report(run: Run): Promise<Report> {
    const compute = async () => {
      const trials = (await this.summaries(run)).map(({ trial }) => trial);
      return (await storedResults(this.store, run, trials)).report;
    };
    return (await cachedReport(this.store, run)) ?? this.cached('report', [run], compute);
  }

  /** The positions of the trials that contain `text`. */
  private search(run: Run, text: string): Promise<Set<number>> {
    return this.cached(`search ${text}`, [run], async () => {
      const pattern = searchPattern(text);
      const found = new Set<number>();
      for await (const { position, body, trace } of runStoreOf(this.store).trialTexts(run.id))
        if (pattern.test(body) || pattern.test(trace)) found.add(position);
      return found;
    });
  }

  async list(run: Run, filter: TrialFilter): Promise<TrialSummary[]> {
    const found = filter.text?.trim() ? await this.search(run, filter.text) : undefined;
    const listed = filterTrials(await this.summaries(run), filter);
    return found ? listed.filter(({ trial }) => found.has(trial.position)) : listed;
  }

  /** `others` are the same trial under the run's other defenses, or on the target's other version. */
  async trial(run: Run, position: number): Promise<(ReportedTrial & { others: Trial[] }) | undefined> {
    const runs = runStoreOf(this.store);
    const traced = await runs.tracedTrial(run.id, position);
    if (!traced) return undefined;
    const { trial } = traced;
    // Trials are ordered by defense and then by the target's version, so the counterparts are this close.
    const distance = run.plan.defenses.length * (run.plan.targetConfig?.targets.length ?? 1);
    const nearby = await runs.trialsBetween(run.id, position - distance, position + distance);
    const others = nearby.filter((other) => other.position !== position && isCounterpart(other, trial));
    return { ...traced, failure: describeFailure(trial), command: repeatCommand(trial, run.plan), others };
  }
}
