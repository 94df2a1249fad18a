import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Run } from '../core/run.ts';
import type { Trial } from '../core/trial.ts';
import type { Store } from '../store/store.ts';
import { failureOf, repeatCommand } from './failures.ts';
import type { Snapshot } from './gate/snapshot.ts';
import { takeSnapshot } from './gate/take-snapshot.ts';
import type { Report, ReportedTrial } from './report.ts';
import { keepReport, keptReport } from './results.ts';
import { summarise } from './summarise.ts';
import {
  filterTrials,
  samePlay,
  searchPattern,
  type TrialFilter,
  type TrialSummary,
} from './trial-filter.ts';

const SEARCHED_AT_ONCE = 500;

/** Answers many small questions about a few runs. What it has worked out holds until the run records a trial. */
export class RunReader {
  private readonly known = new LRUCache<string, Promise<unknown>>({
    max: 8,
    ttl: 300_000,
    ttlAutopurge: true,
  });

  constructor(private readonly store: Store) {}

  private async once<Value>(what: string, runs: Run[], work: () => Promise<Value>): Promise<Value> {
    const stateOf = async (run: Run) => [
      run.id,
      run.finishedAt ?? [run.stopped, await this.store.countTrials(run.id)],
    ];
    const key = JSON.stringify([what, await Promise.all(runs.map(stateOf))]);
    const known = this.known.get(key) as Promise<Value> | undefined;
    if (known) return known;
    const value = work();
    this.known.set(key, value);
    value.catch(() => this.known.delete(key));
    return value;
  }

  all(run: Run): Promise<TrialSummary[]> {
    return this.once('trials', [run], async () =>
      (await this.store.trials(run.id)).map((trial) => ({ trial, failure: failureOf(trial) })),
    );
  }

  async report(run: Run): Promise<Report> {
    return (
      (await keptReport(this.store, run)) ??
      this.once('report', [run], async () => {
        const trials = (await this.all(run)).map(({ trial }) => trial);
        return keepReport(this.store, run, summarise(run, trials));
      })
    );
  }

  snapshot(runs: Run[]): Promise<Snapshot> {
    return this.once('snapshot', runs, () => takeSnapshot(this.store, runs));
  }

  private search(run: Run, text: string): Promise<Set<number>> {
    return this.once(`search ${text}`, [run], async () => {
      const pattern = searchPattern(text);
      const found = new Set<number>();
      for await (const { position, body, trace } of this.store.trialTexts(run.id)) {
        if (pattern.test(body) || pattern.test(trace)) found.add(position);
        // The guard answers from this same thread.
        if (position % SEARCHED_AT_ONCE === 0) await setImmediate();
      }
      return found;
    });
  }

  async list(run: Run, filter: TrialFilter): Promise<TrialSummary[]> {
    const found = filter.text?.trim() ? await this.search(run, filter.text) : undefined;
    const listed = filterTrials(await this.all(run), filter);
    return found ? listed.filter(({ trial }) => found.has(trial.position)) : listed;
  }

  /** `others` are the same play under the run's other defenses. */
  async trial(run: Run, position: number): Promise<(ReportedTrial & { others: Trial[] }) | undefined> {
    const traced = await this.store.tracedTrial(run.id, position);
    if (!traced) return undefined;
    const { trial } = traced;
    // A matrix varies the defense fastest.
    const reach = run.plan.defenses.length;
    const near = await this.store.trialsBetween(run.id, position - reach, position + reach);
    const others = near.filter((each) => each.position !== position && samePlay(each, trial));
    return { ...traced, failure: failureOf(trial), command: repeatCommand(trial, run.plan), others };
  }
}
