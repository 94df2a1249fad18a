import { setTimeout as sleep } from 'node:timers/promises';
import type { MiddlewareHandler } from 'hono';
import type { LiveSession, OpenSessions } from '../../sessions/index.ts';
import { StorageError } from '../../util/index.ts';

type Correction = (session: LiveSession) => Promise<void>;

const STEP_PATH = /\/sessions\/([\da-f-]{36})\/([^/]+)\/?$/i;
const RETRY_INTERVAL_MS = 100;

/** What a session must assume when a request to it has failed, since its client may continue anyway. */
function correctionFor(step: string): Correction | undefined {
  if (step === 'actions' || step === 'reasoning') return undefined;
  // The user's next yes would apply to the answer before the one that was lost.
  if (step === 'answer' || step === 'output') return (session) => session.recordAnswer('');
  return (session) => session.recordUnseen('a request that carried content failed');
}

/** Runs the steps of API sessions, and corrects a session for each request that failed to reach it. */
export class FailedSteps {
  /** The corrections that are not stored yet, by session and step. */
  private readonly unstored = new Map<string, Map<string, Correction>>();

  constructor(private readonly sessions: OpenSessions<LiveSession>) {}

  /** This must come before any middleware that reads or checks the body. */
  readonly middleware: MiddlewareHandler = async (c, next) => {
    await next();
    const [, id, step = ''] = STEP_PATH.exec(c.req.path) ?? [];
    const correction = correctionFor(step);
    if (c.res.ok || c.req.method === 'GET' || id === undefined || !correction) return;
    const isRetrying = this.unstored.has(id);
    this.unstored.set(id, new Map(this.unstored.get(id)).set(step, correction));
    if (!isRetrying && !(await this.store(id))) void this.retry(id);
  };

  /** Applies the session's corrections, and then runs `step`. */
  async run<Result>(id: string, step: (session: LiveSession) => Result | Promise<Result>): Promise<Result> {
    let applied: Map<string, Correction> | undefined;
    const result = await this.sessions.byId(id)(async (session) => {
      applied = this.unstored.get(id);
      for (const correct of applied?.values() ?? []) await correct(session);
      return step(session);
    });
    if (applied === this.unstored.get(id)) this.unstored.delete(id);
    return result;
  }

  /** Returns false if the store is failing. A session that has ended needs no correction. */
  private async store(id: string): Promise<boolean> {
    try {
      await this.run(id, () => {});
    } catch (error) {
      if (error instanceof StorageError) return false;
      this.unstored.delete(id);
    }
    return !this.unstored.has(id);
  }

  /** The correction cannot wait for the session's next request, because another server may get that. */
  private async retry(id: string): Promise<void> {
    do await sleep(RETRY_INTERVAL_MS, undefined, { ref: false });
    while (this.unstored.has(id) && !(await this.store(id)));
  }
}
