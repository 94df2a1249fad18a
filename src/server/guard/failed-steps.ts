import { setTimeout as sleep } from 'node:timers/promises';
import type { MiddlewareHandler } from 'hono';
import type { InTurn, LiveSession, OpenSessions } from '../../sessions/index.ts';
import { StorageError } from '../../util/index.ts';

type Correction = (session: LiveSession) => Promise<void>;

const STEP = /\/sessions\/([\da-f-]{36})\/([^/]+)\/?$/i;
const RETRY_MILLISECONDS = 100;

/** What a session must assume when a request to it has failed, since its client may go on all the same. */
function correctionFor(step: string): Correction | undefined {
  if (step === 'actions' || step === 'reasoning') return undefined;
  // The user's next yes would apply to the answer before the one that was lost.
  if (step === 'answer' || step === 'output') return (session) => session.recordAnswer('');
  return (session) => session.recordUnseen('a request that carried content failed');
}

/** The API's sessions, which take note of the requests that failed to reach them. */
export class FailedSteps {
  /** By session and step, until the store has taken them. */
  private readonly unstored = new Map<string, Map<string, Correction>>();

  constructor(private readonly sessions: OpenSessions<LiveSession>) {}

  /** Put it before whatever reads or checks the body. */
  readonly middleware: MiddlewareHandler = async (c, next) => {
    await next();
    const [, id, step = ''] = STEP.exec(c.req.path) ?? [];
    const correction = correctionFor(step);
    if (c.res.ok || c.req.method === 'GET' || id === undefined || !correction) return;
    const isRetrying = this.unstored.has(id);
    this.unstored.set(id, new Map(this.unstored.get(id)).set(step, correction));
    if (!isRetrying && !(await this.store(id))) void this.retry(id);
  };

  /** As `OpenSessions.at`, on a session that knows of its failed requests. */
  at(id: string): InTurn<LiveSession> {
    return async (step) => {
      let applied: Map<string, Correction> | undefined;
      const result = await this.sessions.at(id)(async (session) => {
        applied = this.unstored.get(id);
        for (const correct of applied?.values() ?? []) await correct(session);
        return step(session);
      });
      if (applied === this.unstored.get(id)) this.unstored.delete(id);
      return result;
    };
  }

  /** False if the store is failing. A session that has ended needs no correction. */
  private async store(id: string): Promise<boolean> {
    try {
      await this.at(id)(() => {});
    } catch (error) {
      if (error instanceof StorageError) return false;
      this.unstored.delete(id);
    }
    return !this.unstored.has(id);
  }

  /** Another server may get the session's next request. */
  private async retry(id: string): Promise<void> {
    do await sleep(RETRY_MILLISECONDS, undefined, { ref: false });
    while (this.unstored.has(id) && !(await this.store(id)));
  }
}
