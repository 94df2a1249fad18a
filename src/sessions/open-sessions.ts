import type { Guard } from '../guard/index.ts';
import { HttpError } from '../util/http/index.ts';
import { createKeyedQueue } from '../util/index.ts';
import { createSessionCache, type SessionLimits } from './session-cache.ts';
import type { Channel, SessionHeader } from './session-header.ts';
import type { SessionService } from './session-service.ts';
import { requireSmall } from './work-limits.ts';

/** A session of which each process keeps a copy, which it updates with the changes that the others made. */
export interface SharedSession<Change = unknown> {
  readonly characters: number;
  readonly status: { tainted: boolean };
  /** Returns what has changed since the last call, as JSON, or undefined if nothing has. */
  takeChange(): Promise<Change | undefined>;
  applyChange(change: Change): void;
  /** Taints the session, because an earlier one with its name was tainted and the model may still have that content. */
  recordLostState(): Promise<void>;
}

/** `Context` is what a step of a named session knows beyond the session's header. */
interface SessionKind<Session, Context> {
  channel: Channel;
  make(header: SessionHeader, context?: Context): Session | Promise<Session>;
  /** Whether a copy must be made again from the stored changes, as when it has a policy of its own that has changed. */
  isOutdated?(session: Session, context?: Context): Promise<boolean>;
}

type Copy<Session> = { id: string; session: Session; guard: Guard; appliedCount: number };
type Step<Session, Result> = (session: Session) => Result | Promise<Result>;

/** Runs one step on a session that has seen every earlier step, and stores the step before it resolves. */
export type StepRunner<Session> = <Result>(step: Step<Session, Result>) => Promise<Result>;

function sessionEnded(): HttpError {
  const hint = 'Open a new one, and give it the conversation so far.';
  return new HttpError(404, 'session_not_found', 'This session has ended or expired.', hint);
}

interface StepOptions<Context> {
  context?: Context;
  /** Is called if no session is open under the key. */
  open?(): Promise<void>;
  /** Only before its first step can a request still go to another process. */
  isFirst: boolean;
}

/** A session that its client finds by name, and so may return to after it has expired. */
interface NamedSession<Session, Context> {
  key: string;
  context?: Context;
  /** Creates the header of a new session, if none is open under `key`. */
  createHeader(): SessionHeader;
  /** Stored once the session is tainted, so that no later session with this name starts clean. */
  taintMarker: string | undefined;
  /** Is called before the first step has changed anything, and throws if another process must take the request. */
  checkSize?(session: Session): void;
}

/**
 * The store keeps each open session as a list of changes, and memory holds only copies. So a restart, an eviction or
 * a kill loses no step that a client got an answer for.
 */
export class OpenSessions<Session extends SharedSession, Context = never> {
  private readonly copies;
  /** The copies whose taint marker is known to be in the store. */
  private readonly marked = new WeakSet<Session>();
  private readonly enqueue = createKeyedQueue();

  constructor(
    private readonly service: SessionService,
    private readonly limits: SessionLimits,
    private readonly kind: SessionKind<Session, Context>,
  ) {
    this.copies = createSessionCache<Copy<Session> & { characters: number }>(limits);
  }

  /** Opens a session. If another process opened one under `key` first, that one is kept. */
  open(header: SessionHeader, key = header.id): Promise<void> {
    return this.service.state.openSession(key, header.id, JSON.stringify(header), this.limits.sessionMinutes);
  }

  /** Runs steps on a session that was opened under its id. They reject if it has ended. */
  byId(id: string): StepRunner<Session> {
    return (step) => this.enqueue(id, () => this.run(id, step, { isFirst: true }));
  }

  /** Runs steps on the session with this name, or else on a new one. */
  named(name: NamedSession<Session, Context>): StepRunner<Session> {
    const open = () => this.open({ ...name.createHeader(), mark: name.taintMarker }, name.key);
    let steps = 0;
    return (step) => {
      const isFirst = steps++ === 0;
      const marked = this.withTaintMarker(name.taintMarker, step);
      const checked: typeof marked = (session) => {
        if (isFirst) name.checkSize?.(session);
        return marked(session);
      };
      return this.enqueue(name.key, () =>
        this.run(name.key, checked, { context: name.context, open, isFirst }),
      );
    };
  }

  async close(id: string): Promise<void> {
    this.copies.delete(id);
    await this.service.state.closeSession(id);
  }

  /** Every step looks for the marker, because a client may alternate between API keys under one name. */
  private withTaintMarker<Result>(marker: string | undefined, step: Step<Session, Result>) {
    if (!marker) return step;
    const { state } = this.service;
    return async (session: Session) => {
      if (!session.status.tainted && (await state.hasMarker(marker))) await session.recordLostState();
      const result = await step(session);
      if (session.status.tainted && !this.marked.has(session)) {
        await state.addMarkers([marker]);
        this.marked.add(session);
      }
      return result;
    };
  }

  private async run<Result>(
    key: string,
    step: Step<Session, Result>,
    { context, open, isFirst }: StepOptions<Context>,
  ): Promise<Result> {
    const { copies, kind, service } = this;
    await service.policy.refresh();
    let copy: Copy<Session> | undefined = copies.get(key);
    let result: Result | undefined;
    let wasTainted = false;
    // A copy whose step is not stored would be ahead of the store, so it returns to the cache only on success.
    copies.delete(key);
    if (copy && (copy.guard !== service.guard || (await kind.isOutdated?.(copy.session, context))))
      copy = undefined;

    const limits = isFirst && this.limits.maxStepSize !== undefined ? this.limits : undefined;
    if (copy) requireSmall('session', copy.session.characters, limits);

    const outcome = await service.state.step({
      key,
      minutes: this.limits.sessionMinutes,
      appliedCount: (id) => (copy?.id === id ? copy.appliedCount : 0),
      checkSize: limits && ((bytes) => requireSmall('stored', bytes, limits)),
      async run(headerJson, changes) {
        const header: SessionHeader = JSON.parse(headerJson);
        // Nobody may speak in a gateway's or proxy's session through the API.
        if (header.channel !== kind.channel) throw sessionEnded();
        if (copy?.id !== header.id)
          copy = {
            id: header.id,
            guard: service.guard,
            session: await kind.make(header, context),
            appliedCount: 0,
          };
        const { session } = copy;
        for (const change of changes) session.applyChange(JSON.parse(change));
        wasTainted = session.status.tainted;
        result = await step(session);
        const change = await session.takeChange();
        copy.appliedCount += changes.length + Number(change !== undefined);
        return change === undefined ? undefined : JSON.stringify(change);
      },
    });
    if (outcome === 'not-open' && open) return open().then(() => this.run(key, step, { context, isFirst }));
    if (outcome === 'not-open' || outcome === 'ended' || !copy) throw sessionEnded();
    if (outcome === 'stored') copies.set(key, { ...copy, characters: copy.session.characters });
    // A power cut may lose later steps, but it must not leave the session clean.
    if (copy.session.status.tainted && !wasTainted) await service.state.flushToDisk();
    return result as Result;
  }
}
