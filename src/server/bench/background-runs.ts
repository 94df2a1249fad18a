import { type Case, createRun, executeRun, openExecutor, type Plan, type Run } from '../../bench/index.ts';
import { recheck } from '../../gate/index.ts';
import type { Store } from '../../store/index.ts';
import { type Environment, readGitState } from '../../util/files/index.ts';
import { messageOf } from '../../util/index.ts';

export interface RunEnvironment {
  store: Store;
  home: string;
  environment: Environment;
  log(message: string): void;
}

/** The runs that a server is executing. One that is stopped stays open, for `mantlet run --resume`. */
export class BackgroundRuns {
  readonly running = new Map<string, { controller: AbortController; ended: Promise<unknown> }>();

  constructor(private readonly options: RunEnvironment) {}

  /** Resolves once the run is stored. */
  async start(plan: Plan, cases: Case[]): Promise<Run> {
    const { store, home, environment, log } = this.options;
    const source = await readGitState('.', [home]);
    const executor = await openExecutor(plan, { store, environment, log });
    const run = await createRun(store, plan, cases, { source }).catch((error) => {
      executor.close?.();
      throw error;
    });
    const controller = new AbortController();
    const ended = executeRun(run, { store, executor, recheck, signal: controller.signal })
      .catch((error) => log(`Run ${run.id} failed: ${messageOf(error)}`))
      .finally(() => {
        executor.close?.();
        this.running.delete(run.id);
      });
    this.running.set(run.id, { controller, ended });
    return run;
  }

  async stop(runId: string): Promise<void> {
    const run = this.running.get(runId);
    run?.controller.abort();
    await run?.ended;
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.running.keys()].map((id) => this.stop(id)));
  }
}
