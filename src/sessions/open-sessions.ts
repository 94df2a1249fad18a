import { randomUUID } from 'node:crypto';
import { Refusal } from '../util/http/index.ts';
import type { Channel, SessionHeading } from './journal/journal-store.ts';
import { createSessionCache, type SessionLimits } from './session-cache.ts';
import type { SessionService } from './session-service.ts';

/** A session of which each process keeps a copy, which it updates with the changes that the others made. */
export interface Replica<Change = unknown> {
  readonly characters: number;
  readonly status: { tainted: boolean };
  /** Returns what has changed since the last call, as JSON, or undefined if nothing has. */
  takeChange(): Promise<Change | undefined>;
  absorb(change: Change): void;
  /** Taints the session, because an earlier one with its name was tainted and the model may still have that content. */
  recordLostState(): Promise<void>;
}

type Step<Session, Result> = (session: Session) => Result | Promise<Result>;

/** Runs one step on a session that has seen every earlier step, and stores the step before it resolves. */
export type InTurn<Session> = <Result>(step: Step<Session, Result>) => Promise<Result>;

export function newHeading({
  task = 'seen',
  ...given
}: Pick<SessionHeading, 'channel' | 'name' | 'workspace'> &
  Partial<Pick<SessionHeading, 'task'>>): SessionHeading {
  return { id: randomUUID(), ...given, task, startedAt: Date.now() };
}

function sessionEnded(): Refusal {
  const hint = 'Open a new one, and give it the conversation so far.';
  return new Refusal(404, 'session_not_found', 'This session has ended or expired.', hint);
}

/** A session that its client finds by name, and so may return to after it has expired. */
interface NamedSession {
  key: string;
  /** Creates the header of a new session, if none is open under `key`. */
  heading(): SessionHeading;
  /** Stored once the session is tainted, so that no later session with this name starts clean. */
  mark: string | undefined;
}

/**
 * The store keeps each open session as a list of changes, and memory holds only copies. So a restart, an eviction or
 * a kill loses no step that a client got an answer for.
 */
export class OpenSessions<Session extends Replica> {
  private readonly copies;
  /** The copies whose taint marker is known to be in the store. */
  private readonly marked = new WeakSet<Session>();
  private readonly queues = new Map<string, Promise<unknown>>();

  constructor(
    private readonly service: SessionService,
    private readonly limits: SessionLimits,
    private readonly kind: { channel: Channel; make(header: SessionHeading): Session },
  ) {
    this.copies = createSessionCache<{ session: Session; applied: number; characters: number }>(limits);
  }

  /** Returns the id of the session under `key`, which is a new one unless another process opened one first. */
  open(header: SessionHeading, key = header.id): Promise<string> {
    return this.service.state.openSession(key, header.id, JSON.stringify(header), this.limits.sessionMinutes);
  }

  /** Runs steps on the session with this id. They reject if it has ended. */
  byId(id: string): InTurn<Session> {
    return (step) => this.enqueue(id, () => this.run(id, step));
  }

  /** Runs steps on the session with this name, or else on a new one. */
  named({ key, heading, mark }: NamedSession): InTurn<Session> {
    return (step) =>
      this.enqueue(key, async () => {
        const id =
          (await this.service.state.findSession(key)) ?? (await this.open({ ...heading(), mark }, key));
        return this.run(id, mark ? this.withTaintMarker(mark, step) : step);
      });
  }

  async close(id: string): Promise<void> {
    this.copies.delete(id);
    await this.service.state.closeSession(id);
  }

  /** Every step looks for the marker, because a client may alternate between API keys under one name. */
  private withTaintMarker<Result>(marker: string, step: Step<Session, Result>): Step<Session, Result> {
    const { state } = this.service;
    return async (session) => {
      if (!session.status.tainted && (await state.hasMarker(marker))) await session.recordLostState();
      const result = await step(session);
      if (session.status.tainted && !this.marked.has(session)) {
        await state.addMarkers([marker]);
        this.marked.add(session);
      }
      return result;
    };
  }

  private enqueue<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const { queues } = this;
    const result = (queues.get(key) ?? Promise.resolve()).then(work);
    const last: Promise<unknown> = result
      .catch(() => {})
      .then(() => queues.get(key) === last && queues.delete(key));
    queues.set(key, last);
    return result;
  }

  private async run<Result>(id: string, step: Step<Session, Result>): Promise<Result> {
    const { copies, kind } = this;
    let { session, applied = 0 } = copies.get(id) ?? {};
    let result: Result | undefined;
    let wasTainted = false;
    // A copy whose step is not stored would be ahead of the store, so it returns to the cache only on success.
    copies.delete(id);

    async function run(headerJson: string, changes: string[]): Promise<string | undefined> {
      const header: SessionHeading = JSON.parse(headerJson);
      // The id of a gateway session is not secret, so it must not let anyone speak in that session through the API.
      if (header.channel !== kind.channel) throw sessionEnded();
      session ??= kind.make(header);
      for (const change of changes) session.absorb(JSON.parse(change));
      wasTainted = session.status.tainted;
      result = await step(session);
      const change = await session.takeChange();
      applied += changes.length + Number(change !== undefined);
      return change === undefined ? undefined : JSON.stringify(change);
    }

    const outcome = await this.service.state.step({ id, applied, minutes: this.limits.sessionMinutes, run });
    if (outcome === 'ended' || !session) throw sessionEnded();
    if (outcome === 'stored') copies.set(id, { session, applied, characters: session.characters });
    // A power cut may lose later steps, but it must not leave the session clean.
    if (session.status.tainted && !wasTainted) await this.service.state.flushToDisk();
    return result as Result;
  }
}
