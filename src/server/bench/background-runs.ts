import manifest from '../../../package.json' with { type: 'json' };
import { type Case, createRun, executeRun, openPlayers, type Plan, type Run } from '../../bench/index.ts';
import { recheck } from '../../gate/index.ts';
import type { Store } from '../../store/index.ts';
import { type Environment, sourceOf } from '../../util/files/index.ts';
import { messageOf } from '../../util/index.ts';

export interface Workplace {
  store: Store;
  home: string;
  environment: Environment;
  log(message: string): void;
}

/** The runs that a server is playing. One that is stopped stays open, for `mantlet run --resume`. */
export class BackgroundRuns {
  private readonly playing = new Map<string, { stop: AbortController; ended: Promise<unknown> }>();

  constructor(private readonly workplace: Workplace) {}

  get count(): number {
    return this.playing.size;
  }

  /** Resolves once the run is stored. */
  async start(plan: Plan, cases: Case[]): Promise<Run> {
    const { store, home, environment, log } = this.workplace;
    const source = await sourceOf('.', [home]);
    const players = await openPlayers(plan, { store, environment, log });
    const run = await createRun(store, plan, cases, { version: manifest.version, source }).catch((error) => {
      players.close();
      throw error;
    });
    const stop = new AbortController();
    const ended = executeRun(run, { store, players, recheck, signal: stop.signal })
      .catch((error) => log(`Run ${run.id} broke off: ${messageOf(error)}`))
      .finally(() => {
        players.close();
        this.playing.delete(run.id);
      });
    this.playing.set(run.id, { stop, ended });
    return run;
  }

  has(runId: string): boolean {
    return this.playing.has(runId);
  }

  async stop(runId: string): Promise<void> {
    const run = this.playing.get(runId);
    run?.stop.abort();
    await run?.ended;
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.playing.keys()].map((id) => this.stop(id)));
  }
}
