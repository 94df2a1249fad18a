import { z } from 'zod';
import { hashJson, isRecord, MantletError, validate } from '../../util/index.ts';
import { eventSchema, type SessionEvent } from './events.ts';
import type { SessionRuntime } from './runtime.ts';
import type { GuardSettings } from './settings.ts';

/** Version 1 lacks some kinds of event, and has extra fields that are ignored. It needs no migration. */
const FORMAT_VERSION = 2;

/** A session as JSON. It holds everything that the agent read, so store it as you would the conversation. */
export interface SessionSnapshot {
  version: number;
  id: string;
  scope: string;
  /** Opaque: their shape belongs to the format version. */
  events: unknown[];
  mac: string;
}

const snapshotSchema = z.object({
  version: z.literal([1, FORMAT_VERSION]),
  id: z.string(),
  scope: z.string(),
  events: z.array(eventSchema),
  mac: z.string(),
});

/** `isReading` is true while content is still being inspected, and so is missing from the events. */
export function createSnapshot(
  { scope, state, settings }: SessionRuntime,
  isReading: boolean,
): SessionSnapshot {
  const events: SessionEvent[] = structuredClone(state.events);
  if (isReading)
    events.push({ type: 'unseen', reason: 'the session was saved before filterContext had finished' });
  const body = { version: FORMAT_VERSION, id: state.id, scope, events };
  // Without a secret, no key outlives the guard, so a snapshot gets a checksum, which only detects damage.
  return { ...body, mac: settings.hasSecret ? settings.signer.sign('session', body) : hashJson(body) };
}

export function openSnapshot({ signer, hasSecret }: GuardSettings, snapshot: unknown) {
  if (isRecord(snapshot) && typeof snapshot.version === 'number' && snapshot.version > FORMAT_VERSION) {
    throw new MantletError(`This session has format version ${snapshot.version}.`, {
      hint: 'Upgrade Mantlet to open it.',
    });
  }
  const hint = 'Pass what session.toJSON() returned, parsed if it was stored as text.';
  const opened = validate(snapshotSchema, snapshot, { locate: () => 'restore', hint });
  const { mac, ...body } = snapshot as SessionSnapshot;
  if (hasSecret && !signer.verify('session', body, mac)) {
    throw new MantletError('This session was changed, or was saved under another secret.', {
      hint: 'Restore it with the secret that saved it, or start a new session and call recordUnseen on it.',
    });
  }
  if (mac.startsWith('sha256:') && mac !== hashJson(body)) {
    throw new MantletError('This session was changed or damaged after it was saved.', {
      hint: 'Restore an intact copy, or start a new session and call recordUnseen on it.',
    });
  }
  return opened;
}
