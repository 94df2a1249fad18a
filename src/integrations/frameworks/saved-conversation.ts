import { z } from 'zod';
import { type Decision, type Guard, type Session, settingsOf } from '../../guard/index.ts';
import { isRecord, MantletError, parseJson, validate } from '../../util/index.ts';

const FORMAT_VERSION = 1;

const decision = z.custom<Decision>((value) => isRecord(value) && typeof value.verdict === 'string');

const checkedCallSchema = z.object({
  /** Random, since a model may use its own id again. */
  id: z.string(),
  call: z.object({ id: z.string().optional(), tool: z.string(), args: z.unknown().optional() }),
  decision,
  /** A person is being asked about it. */
  isRequested: z.boolean().optional(),
  /** The guard's approval store has a key for it, which the process that runs it takes. */
  isStored: z.boolean().optional(),
  /** The second check, of the arguments that a person approved. */
  approval: z.object({ args: z.unknown().optional(), decision }).optional(),
  /** A `paused` call has a sub-agent or an interrupt of its own that waits, and is entered again on resuming. */
  progress: z.enum(['started', 'paused']).optional(),
});

export type CallRecord = z.infer<typeof checkedCallSchema>;

const notesSchema = z.object({
  /** How many items with each key the session has been given. */
  counts: z.record(z.string(), z.number()),
  /** By key, the filtered form of content that the guard changed. */
  changes: z.record(z.string(), z.unknown()),
  calls: z.record(z.string(), checkedCallSchema),
  /** The key of the user's first message. Once that is gone, the history has been cut. */
  firstUserKey: z.string().optional(),
});

/** What an adapter knows about a conversation, besides its session. */
export type ConversationNotes = z.infer<typeof notesSchema>;

const savedSchema = z.object({
  version: z.literal(FORMAT_VERSION, 'a later Mantlet saved it'),
  session: z.looseObject({ mac: z.string() }),
  notes: z.string(),
  mac: z.string().optional(),
});

/** Text, so that no framework's deserializer looks for its own classes in what an outsider wrote. */
export function saveConversation(guard: Guard, live: Session, liveNotes: ConversationNotes): string {
  const { signer, hasSecret } = settingsOf(guard);
  const session = live.toJSON();
  const notes = JSON.stringify(liveNotes);
  const mac = hasSecret ? signer.sign('conversation', [session.mac, notes]) : undefined;
  return JSON.stringify({ version: FORMAT_VERSION, session, notes, mac });
}

function read<T>(schema: z.ZodType<T>, json: unknown): T {
  const parsed = parseJson(String(json));
  return validate(schema, parsed.ok ? parsed.value : undefined, {
    locate: () => 'the saved session',
    hint: 'Resume an intact copy with the Mantlet that saved it or a later one, or start a new conversation.',
  });
}

/** For showing to a person. Nothing is verified. */
export function savedCalls(text: unknown): ConversationNotes['calls'] {
  return read(notesSchema, read(savedSchema, text).notes).calls;
}

export function openConversation(guard: Guard, text: unknown, options: Parameters<Guard['restore']>[1]) {
  const { session, notes, mac } = read(savedSchema, text);
  const { signer, hasSecret } = settingsOf(guard);
  if (hasSecret ? !signer.verify('conversation', [session.mac, notes], mac) : mac !== undefined) {
    throw new MantletError('This conversation was changed, or was saved under another secret.', {
      hint: 'Give every process the same `secret` in createGuard, or give none of them one.',
    });
  }
  return { session: guard.restore(session, options), notes: read(notesSchema, notes) };
}
