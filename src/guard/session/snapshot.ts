import { z } from 'zod';
import { MantletError } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import { validate } from '../../core/validate.ts';
import type { Settings } from '../settings.ts';
import { eventSchema } from './events.ts';
import type { Runtime } from './runtime.ts';

/** Version 1 lacks some kinds of event, and has fields that are now worked out from the rest. It reads as it stands. */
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

export function takeSnapshot({ scope, state, settings }: Runtime): SessionSnapshot {
  const body = { version: FORMAT_VERSION, id: state.id, scope, events: structuredClone(state.events) };
  return { ...body, mac: settings.signer.sign('session', body) };
}

/** Without a secret there is no key that outlives the guard, so the snapshot is taken on trust. */
export function openSnapshot(
  { signer, hasSecret }: Settings,
  snapshot: unknown,
): z.infer<typeof snapshotSchema> {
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
      hint: 'Restore it with the secret that saved it, or start a new session.',
    });
  }
  return opened;
}
