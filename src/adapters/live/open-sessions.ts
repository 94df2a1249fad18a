import { randomUUID } from 'node:crypto';
import { lineOf } from '../../core/errors.ts';
import type { Desk } from './desk.ts';
import type { Channel, SessionHeading, SharedState } from './records.ts';
import { Refusal } from './refusal.ts';
import { createSessionCache, type SessionLimits } from './session-cache.ts';

/** A session of which each server keeps a copy, up to date with what the others did. */
export interface Replica<Change = unknown> {
  readonly characters: number;
  /** What it has done since it was last asked, as JSON. Undefined if nothing. */
  takeChange(): Promise<Change | undefined>;
  absorb(change: Change): void;
}

/** Runs one step on a session that knows of every earlier one. It rejects if the session has ended. */
export type InTurn<Session> = <Result>(
  step: (session: Session) => Result | Promise<Result>,
) => Promise<Result>;

export interface OpenSessions<Session> {
  /** The session under `key`, which is begun with this heading if there is none. */
  open(key: string, heading: SessionHeading): Promise<InTurn<Session>>;
  /** One that was opened under its own id. */
  at(id: string): InTurn<Session>;
  close(id: string): Promise<void>;
}

type Make<Session> = (heading: SessionHeading) => Session;

interface Kind<Session> {
  channel: Channel;
  make: Make<Session>;
}

export function newHeading({
  channel,
  name,
  task = 'seen',
  workspace,
}: Pick<SessionHeading, 'channel' | 'name' | 'workspace'> &
  Partial<Pick<SessionHeading, 'task'>>): SessionHeading {
  return { id: randomUUID(), channel, name, task, workspace, startedAt: Date.now() };
}

const ended = (): Refusal =>
  new Refusal(
    404,
    'session_not_found',
    'This session has ended, expired or made room for newer ones.',
    'Open a new one, and give it the conversation so far.',
  );

function inThisProcess<Session extends Replica>(
  limits: SessionLimits,
  make: Make<Session>,
): OpenSessions<Session> {
  const cache = createSessionCache<Session>(limits);
  const turnsOf =
    (key: string, session = cache.get(key)): InTurn<Session> =>
    async (step) => {
      if (!session) throw ended();
      const result = await step(session);
      if (cache.get(key) === session) cache.set(key, session);
      return result;
    };
  return {
    async open(key, heading) {
      const session = cache.get(key) ?? make(heading);
      cache.set(key, session);
      return turnsOf(key, session);
    },
    at: turnsOf,
    close: async (id) => void cache.delete(id),
  };
}

/** The database has each session as a list of changes. A copy that is dropped from memory is made again from them. */
function inDatabase<Session extends Replica>(
  state: SharedState,
  limits: SessionLimits,
  { channel, make }: Kind<Session>,
): OpenSessions<Session> {
  const minutes = limits.sessionMinutes;
  const copies = createSessionCache<{ session: Session; known: number; characters: number }>(limits);
  const queues = new Map<string, Promise<unknown>>();

  async function run<Result>(
    id: string,
    step: (session: Session) => Result | Promise<Result>,
  ): Promise<Result> {
    let { session, known = 0 } = copies.get(id) ?? {};
    let result: Result | undefined;
    // A copy whose step is not stored is ahead of the others, so it comes back only if all goes well.
    copies.delete(id);
    const isOpen = await state.step(id, { known, minutes }, async (heading, changes) => {
      // The id of a gateway's session is no secret, and must not let anyone speak in it through the API.
      if (heading.channel !== channel) throw ended();
      session ??= make(heading);
      for (const change of changes) session.absorb(JSON.parse(change));
      result = await step(session);
      const change = await session.takeChange();
      known += changes.length + Number(change !== undefined);
      return change === undefined ? undefined : JSON.stringify(change);
    });
    if (!isOpen || !session) throw ended();
    copies.set(id, { session, known, characters: session.characters });
    return result as Result;
  }

  const at =
    (id: string): InTurn<Session> =>
    (step) => {
      const result = (queues.get(id) ?? Promise.resolve()).then(() => run(id, step));
      const last: Promise<unknown> = result
        .catch(() => {})
        .then(() => queues.get(id) === last && queues.delete(id));
      queues.set(id, last);
      return result;
    };
  return {
    at,
    open: async (key, heading) => at(await state.openSession(key, heading, minutes)),
    async close(id) {
      copies.delete(id);
      await state.closeSession(id);
    },
  };
}

export function createOpenSessions<Session extends Replica>(
  { store, log }: Desk,
  limits: SessionLimits,
  kind: Kind<Session>,
): OpenSessions<Session> {
  const state = store.cluster?.state;
  if (!state) return inThisProcess(limits, kind.make);
  const prune = (): Promise<void> =>
    state.prune().catch((error) => log(`Expired sessions could not be dropped: ${lineOf(error)}`));
  setInterval(prune, 60_000).unref();
  return inDatabase(state, limits, kind);
}
