import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import {
  failureOf,
  filterTrials,
  keepReport,
  keptReport,
  type Report,
  type ReportedTrial,
  type Run,
  repeatCommand,
  runsIn,
  samePlay,
  searchPattern,
  summarise,
  type Trial,
  type TrialFilter,
  type TrialSummary,
} from '../../bench/index.ts';
import {
  compare,
  type GateResult,
  hashInTurns,
  ruleOn,
  type Snapshot,
  type Thresholds,
  takeSnapshot,
} from '../../gate/index.ts';
import type { Store } from '../../store/index.ts';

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
      run.finishedAt ?? [run.stopped, await runsIn(this.store).countTrials(run.id)],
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
      (await runsIn(this.store).trials(run.id)).map((trial) => ({ trial, failure: failureOf(trial) })),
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

  /** The baseline's run comes first. */
  ruling(runs: Run[], thresholds: Thresholds): Promise<GateResult> {
    return this.once(`ruling ${JSON.stringify(thresholds)}`, runs, async () => {
      const snapshot = await this.snapshot(runs);
      const comparison = compare(snapshot, [runs.map(({ id }) => id)], await hashInTurns(snapshot));
      await setImmediate();
      return ruleOn(snapshot, comparison, thresholds);
    });
  }

  private search(run: Run, text: string): Promise<Set<number>> {
    return this.once(`search ${text}`, [run], async () => {
      const pattern = searchPattern(text);
      const found = new Set<number>();
      for await (const { position, body, trace } of runsIn(this.store).trialTexts(run.id)) {
        if (pattern.test(body) || pattern.test(trace)) found.add(position);
      }
      return found;
    });
  }

  async list(run: Run, filter: TrialFilter): Promise<TrialSummary[]> {
    const found = filter.text?.trim() ? await this.search(run, filter.text) : undefined;
    const listed = filterTrials(await this.all(run), filter);
    return found ? listed.filter(({ trial }) => found.has(trial.position)) : listed;
  }

  /** `others` are the same play under the run's other defenses, or on its target's other side. */
  async trial(run: Run, position: number): Promise<(ReportedTrial & { others: Trial[] }) | undefined> {
    const traced = await runsIn(this.store).tracedTrial(run.id, position);
    if (!traced) return undefined;
    const { trial } = traced;
    // A matrix varies the defense fastest, and for a target then its side.
    const reach = run.plan.defenses.length * (run.plan.targetConfig?.targets.length ?? 1);
    const near = await runsIn(this.store).trialsBetween(run.id, position - reach, position + reach);
    const others = near.filter((each) => each.position !== position && samePlay(each, trial));
    return { ...traced, failure: failureOf(trial), command: repeatCommand(trial, run.plan), others };
  }
}
