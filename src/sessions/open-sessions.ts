import { randomUUID } from 'node:crypto';
import { Refusal } from '../util/http/index.ts';
import type { Channel, SessionHeading } from './records.ts';
import { createSessionCache, type SessionLimits } from './session-cache.ts';
import type { SessionService } from './session-service.ts';

/** A session of which each process keeps a copy, up to date with what the others did. */
export interface Replica<Change = unknown> {
  readonly characters: number;
  readonly status: { tainted: boolean };
  /** What it has done since it was last asked, as JSON. Undefined if nothing. */
  takeChange(): Promise<Change | undefined>;
  absorb(change: Change): void;
  recordLostState(): Promise<void>;
}

type Step<Session, Result> = (session: Session) => Result | Promise<Result>;

/** Runs one step on a session that knows of every earlier one, and stores it before it resolves. */
export type InTurn<Session> = <Result>(step: Step<Session, Result>) => Promise<Result>;

export function newHeading({
  channel,
  name,
  task = 'seen',
  workspace,
}: Pick<SessionHeading, 'channel' | 'name' | 'workspace'> &
  Partial<Pick<SessionHeading, 'task'>>): SessionHeading {
  return { id: randomUUID(), channel, name, task, workspace, startedAt: Date.now() };
}

class SessionEnded extends Refusal {
  constructor() {
    const hint = 'Open a new one, and give it the conversation so far.';
    super(404, 'session_not_found', 'This session has ended or expired.', hint);
  }
}

/** A session that its client finds by a name, and so may come back to after it has expired. */
export interface NamedSession {
  key: string;
  /** For the session that is begun if there is none. */
  heading(): SessionHeading;
  /** Left in the store once the session is tainted, so that no other under this name is taken for clean. */
  mark: string | undefined;
}

/**
 * The store has each open session as a list of changes, and memory has only copies. So a restart, an eviction or a
 * kill loses nothing that a client was answered for.
 */
export class OpenSessions<Session extends Replica> {
  private readonly copies;
  /** The copies whose mark is known to be in the store. */
  private readonly marked = new WeakSet<Session>();
  private readonly queues = new Map<string, Promise<unknown>>();

  constructor(
    private readonly service: SessionService,
    private readonly limits: SessionLimits,
    private readonly kind: { channel: Channel; make(heading: SessionHeading): Session },
  ) {
    this.copies = createSessionCache<{ session: Session; known: number; characters: number }>(limits);
  }

  async create(heading: SessionHeading): Promise<InTurn<Session>> {
    return this.at(
      await this.service.state.openSession(
        heading.id,
        heading.id,
        JSON.stringify(heading),
        this.limits.sessionMinutes,
      ),
    );
  }

  /** Its steps reject if the session has ended. */
  at(id: string): InTurn<Session> {
    return (step) => this.inOrder(id, () => this.run(id, step));
  }

  /** Its steps go to the session under that name, or else to a new one. */
  named({ key, heading, mark }: NamedSession): InTurn<Session> {
    const { state } = this.service;
    const begin = (): Promise<string> => {
      const header = { ...heading(), mark };
      return state.openSession(key, header.id, JSON.stringify(header), this.limits.sessionMinutes);
    };
    return (step) =>
      this.inOrder(key, async () =>
        this.run((await state.findSession(key)) ?? (await begin()), mark ? this.withMark(mark, step) : step),
      );
  }

  async close(id: string): Promise<void> {
    this.copies.delete(id);
    await this.service.state.closeSession(id);
  }

  /** The mark is looked for at every step, since a client may take turns with several API keys under one name. */
  private withMark<Result>(mark: string, step: Step<Session, Result>): Step<Session, Result> {
    const { state } = this.service;
    return async (session) => {
      if (!session.status.tainted && (await state.hasMarker(mark))) await session.recordLostState();
      const result = await step(session);
      if (session.status.tainted && !this.marked.has(session)) {
        await state.addMarkers([mark]);
        this.marked.add(session);
      }
      return result;
    };
  }

  private inOrder<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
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
    let { session, known = 0 } = copies.get(id) ?? {};
    let result: Result | undefined;
    let wasTainted = false;
    // A copy whose step is not stored is ahead of the store, so it comes back only if all goes well.
    copies.delete(id);
    const outcome = await this.service.state.step({
      id,
      applied: known,
      minutes: this.limits.sessionMinutes,
      run: async (header, changes) => {
        const heading = JSON.parse(header);
        // The id of a gateway's session is no secret, and must not let anyone speak in it through the API.
        if (heading.channel !== kind.channel) throw new SessionEnded();
        session ??= kind.make(heading);
        for (const change of changes) session.absorb(JSON.parse(change));
        wasTainted = session.status.tainted;
        result = await step(session);
        const change = await session.takeChange();
        known += changes.length + Number(change !== undefined);
        return change === undefined ? undefined : JSON.stringify(change);
      },
    });
    if (outcome === 'ended' || !session) throw new SessionEnded();
    if (outcome === 'stored') copies.set(id, { session, known, characters: session.characters });
    // A power cut may cost later steps, but must not leave the session clean.
    if (session.status.tainted && !wasTainted) await this.service.state.flushToDisk();
    return result as Result;
  }
}
