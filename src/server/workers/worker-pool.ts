import type { IncomingMessage } from 'node:http';
import { availableParallelism } from 'node:os';
import { LRUCache } from 'lru-cache';
import { maxSizeOf } from '../../sessions/index.ts';
import { messageOf, sum } from '../../util/index.ts';
import { MAX_STEP_SIZES, WORKER_HEADERS, type WorkerKind } from './protocol.ts';
import {
  WorkerFailed,
  WorkerProcess,
  type WorkerProcessOptions,
  type WorkerRequest,
} from './worker-process.ts';

/** A request that the guard inspects or checks. */
export interface GuardWork {
  /** What its body is. */
  kind: 'content' | 'history';
  /** Its session's id or name, if it has one. */
  session: string | undefined;
}

const LARGE_WORKERS = Math.min(Math.max(availableParallelism(), 2), 4);
/** A session that is forgotten here is only tried again in a process that is too small for it. */
const REMEMBERED = { max: 10_000, ttl: 3_600_000 };

/** Starts workers as they are needed, and chooses one for each request. */
export class WorkerPool {
  /** The sessions that have grown too large for the main process. */
  readonly outgrown = new LRUCache<string, true>(REMEMBERED);
  /** A large session stays with one worker, which has its copy. */
  private readonly largeSlots = new LRUCache<string, number>({ ...REMEMBERED, updateAgeOnGet: true });
  private largeSessions = 0;
  private readonly current = new Map<string, WorkerProcess>();
  /** Those that are ending too. */
  private readonly running = new Set<WorkerProcess>();
  private isStopped = false;

  constructor(private readonly options: WorkerProcessOptions) {}

  async sendToConsole(request: WorkerRequest): Promise<IncomingMessage> {
    return this.worker('console').send(request);
  }

  /** Sends a request to the smallest worker that takes it, so that it waits behind no larger one. */
  async sendToGuard(request: WorkerRequest, { kind, session }: GuardWork): Promise<IncomingMessage> {
    const size = sum(request.body.map(({ length }) => length));
    const isLarge = session !== undefined && this.largeSlots.has(session);
    if (!isLarge && size <= maxSizeOf(kind, { maxStepSize: MAX_STEP_SIZES.medium })) {
      const reply = await this.worker('medium').send(request);
      if (!reply.headers[WORKER_HEADERS.tooMuchWork]) return reply;
      reply.resume();
    }
    return this.worker('large', session === undefined ? 0 : this.largeSlotOf(session)).send(request);
  }

  /** Has the workers end what they only wait for, so that the server's connections can close. */
  announceClosing(): void {
    for (const worker of this.running) worker.tell({ type: 'closing' });
  }

  /** Resolves when every worker has stored its events and ended. */
  async stop(): Promise<void> {
    this.isStopped = true;
    await Promise.all([...this.running].map((worker) => worker.stop()));
  }

  private largeSlotOf(session: string): number {
    const slot = this.largeSlots.get(session) ?? ++this.largeSessions % LARGE_WORKERS;
    this.largeSlots.set(session, slot);
    return slot;
  }

  private worker(kind: WorkerKind, slot = 0): WorkerProcess {
    if (this.isStopped) throw new WorkerFailed();
    const known = this.current.get(`${kind} ${slot}`);
    if (known?.isUsable) return known;
    try {
      const worker = new WorkerProcess(kind, this.options);
      this.current.set(`${kind} ${slot}`, worker);
      this.running.add(worker);
      void worker.ended.then(() => this.running.delete(worker));
      return worker;
    } catch (error) {
      this.options.log(`A worker could not be started: ${messageOf(error)}.`, 'error');
      throw new WorkerFailed();
    }
  }
}
