import { setTimeout as sleep } from 'node:timers/promises';
import type { MiddlewareHandler } from 'hono';
import { type LiveSession, type OpenSessions, TooMuchWork } from '../../sessions/index.ts';
import { HttpError } from '../../util/http/index.ts';
import { StorageError } from '../../util/index.ts';
import { sessionRequestOf } from '../workers/classify.ts';

const reason = 'a request that carried content failed';

/** Each is a step of the API, with its body. */
const CORRECTIONS = {
  // The user's next yes would apply to the answer before the one that was lost.
  answer: { body: { text: '' }, apply: (session: LiveSession) => session.recordAnswer('') },
  unseen: { body: { reason }, apply: (session: LiveSession) => session.recordUnseen(reason) },
};
type Correction = keyof typeof CORRECTIONS;

/** Posts a step to a session that is too large for this process. Rejects unless it is stored or the session has ended. */
export type PostToWorker = (id: string, step: string, body: object) => Promise<void>;

const RETRY_INTERVAL_MS = 100;
const MAX_RETRY_INTERVAL_MS = 3_600_000;

/** What a session must assume when a request to it has failed, since its client may continue anyway. */
function correctionFor(step: string | undefined): Correction | undefined {
  if (step === undefined || step === 'actions' || step === 'reasoning') return undefined;
  return step === 'answer' || step === 'output' ? 'answer' : 'unseen';
}

/**
 * Runs the steps of API sessions, and corrects a session for each request that failed to reach it. The main process
 * does that for its workers' requests too, since a worker may have crashed.
 */
export class FailedSteps {
  /** The corrections that are not stored yet, by session. */
  private readonly unstored = new Map<string, ReadonlySet<Correction>>();

  constructor(
    private readonly sessions: OpenSessions<LiveSession>,
    private readonly postToWorker?: PostToWorker,
  ) {}

  /** This must come before any middleware that checks the body. */
  readonly middleware: MiddlewareHandler = async (c, next) => {
    await next();
    const { id, step } = sessionRequestOf(c) ?? {};
    const correction = correctionFor(step);
    if (id === undefined || !correction || c.res.ok) return;
    const isRetrying = this.unstored.has(id);
    this.unstored.set(id, new Set(this.unstored.get(id)).add(correction));
    if (isRetrying) return;
    await this.store(id).catch(() => {});
    if (this.unstored.has(id)) void this.retry(id);
  };

  /** Applies the session's corrections, and then runs `step`. */
  async run<Result>(id: string, step: (session: LiveSession) => Result | Promise<Result>): Promise<Result> {
    let applied: ReadonlySet<Correction> | undefined;
    const result = await this.sessions.byId(id)(async (session) => {
      applied = this.unstored.get(id);
      for (const correction of applied ?? []) await CORRECTIONS[correction].apply(session);
      return step(session);
    });
    if (applied === this.unstored.get(id)) this.unstored.delete(id);
    return result;
  }

  /** Stores the session's corrections, if it has any. No worker may run its next step until this has resolved. */
  async store(id: string): Promise<void> {
    const corrections = this.unstored.get(id);
    if (!corrections) return;
    try {
      await this.run(id, () => {});
    } catch (error) {
      if (error instanceof TooMuchWork && this.postToWorker)
        for (const step of corrections) await this.postToWorker(id, step, CORRECTIONS[step].body);
      // A session that has ended needs no correction.
      else if (!(error instanceof HttpError && error.status === 404)) throw error;
      if (corrections === this.unstored.get(id)) this.unstored.delete(id);
    }
  }

  /** The correction cannot wait for the session's next request, because another server may get that. */
  private async retry(id: string): Promise<void> {
    for (let delay = RETRY_INTERVAL_MS; this.unstored.has(id); ) {
      await sleep(delay, undefined, { ref: false });
      await this.store(id).catch((error) => {
        // The session itself may be what makes a worker run out of memory.
        delay =
          error instanceof StorageError ? RETRY_INTERVAL_MS : Math.min(2 * delay, MAX_RETRY_INTERVAL_MS);
      });
    }
  }
}
