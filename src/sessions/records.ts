import type { Decision, Finding, Mode, Origin, ToolDefinition } from '../guard/index.ts';
import type { SessionState } from '../store/index.ts';
import type { Ruling } from './trace.ts';

/** What the live guard stores, and the storage that it is handed. Times are in milliseconds since 1970. */

export const CHANNELS = ['api', 'gateway', 'mcp'] as const;
export type Channel = (typeof CHANNELS)[number];

export interface SessionRecord {
  id: string;
  channel: Channel;
  name?: string;
  mode: Mode;
  task: 'seen' | 'unseen';
  /** The folder that the agent works in, if it was given. */
  workspace?: string;
  startedAt: number;
  activeAt: number;
  /** How long it is to be stored, if its process was told. */
  keepDays?: number;
  /** Stands for its name, where a later session can have the same one. */
  mark?: string;
}

export type SessionHeading = Omit<SessionRecord, 'mode' | 'activeAt' | 'keepDays'>;

/** A decision that an earlier release stored has no `objections` or `consequence`. */
export type RecordedDecision = Omit<Decision, 'objections' | 'consequence'> &
  Partial<Pick<Decision, 'objections' | 'consequence'>>;

/** One thing that a session read or decided. Secrets in it are redacted before it is stored. `seen` is `text` as the guard altered it. */
export type Entry = { at: number } & (
  | { type: 'tools'; tools: ToolDefinition[]; findings?: { tool: string; findings: Finding[] }[] }
  | ({ type: 'content'; text: string; seen?: string; altered: boolean; findings: Finding[] } & Origin)
  | {
      type: 'call';
      id: string;
      tool: string;
      args: unknown;
      decision: RecordedDecision;
      approvalId?: string;
      /** The call was in a request's history, and is judged only after the fact. */
      isPast?: boolean;
      degradation?: Ruling['degradation'];
    }
  | { type: 'answer' | 'reasoning'; text: string; seen?: string; findings?: Finding[] }
  | { type: 'unguarded'; what: string }
);

export interface StoredEntry {
  /** Grows with every entry of every session. */
  position: number;
  sessionId: string;
  entry: Entry;
}

export interface JournalStore {
  /**
   * `digest` marks an entry, so that `hasDigest` finds it in whatever session. An entry with `isRetry` is left out if
   * its session has one with that digest and time.
   */
  append(
    batch: { session: SessionRecord; entries: { entry: Entry; digest?: string; isRetry?: boolean }[] }[],
  ): Promise<void>;
  /** Changes the session's entries, or only those between the positions of each range. */
  rewrite(
    sessionId: string,
    change: (entry: Entry) => Entry,
    ranges?: { after: number; before: number }[],
  ): Promise<void>;
  /** Changes the held call that each of these approvals shows, and not its state. */
  rewriteApprovals(ids: string[], change: (call: HeldCall) => HeldCall): Promise<void>;
  hasDigest(digest: string): Promise<boolean>;
  /** The most recently active first. */
  sessions(page?: { limit?: number; offset?: number }): Promise<SessionRecord[]>;
  /** By its id, or the start of it. */
  findSessions(id: string): Promise<SessionRecord[]>;
  /** Oldest first, unless `newestFirst`. `held` keeps the calls that were, or in shadow mode would have been; `live`, those that are not `isPast`. */
  entries(filter: {
    sessionId?: string;
    type?: Entry['type'];
    held?: boolean;
    live?: boolean;
    newestFirst?: boolean;
    after?: number;
    before?: number;
    limit?: number;
  }): Promise<StoredEntry[]>;
}

/** Which stored sessions are a process's own, and how long it was told to keep them. */
export interface Retention {
  channels: Channel[];
  /** A proxy's sessions are named after its servers. */
  name?: string;
  days?: number;
}

export interface SessionRetention {
  /** Deletes the sessions that are too old, but none that another process was told to keep. */
  apply(retention: Retention): Promise<void>;
  remove(ids: string[]): Promise<void>;
}

export const APPROVAL_STATES = ['pending', 'approved', 'refused', 'used', 'expired'] as const;
export type ApprovalState = (typeof APPROVAL_STATES)[number];

export type Question =
  | {
      kind: 'call';
      sessionId: string;
      channel: Channel;
      tool: string;
      args: unknown;
      decision: RecordedDecision;
    }
  | { kind: 'tool-change'; server: string; tool: string; diff: string };

export type HeldCall = Extract<Question, { kind: 'call' }>;

/** A question for a person, and what has become of it. */
export type Approval = Question & { id: string; state: ApprovalState; askedAt: number; expiresAt: number };

/** An approval holds for one `subject`, such as a conversation, and one `digest`, such as that of a call. */
export interface Binding {
  subject: string;
  digest: string;
}

export interface ApprovalRequests {
  /** Once approved, it lasts for `lifetime`. */
  add(approval: Approval, binding: Binding, lifetime: number): Promise<void>;
  get(id: string): Promise<Approval | undefined>;
  withDigest(digest: string): Promise<(Approval & Binding)[]>;
  /** Oldest first. */
  pending(): Promise<Approval[]>;
  /** Changes nothing once it is used or has expired. Returns it as it then stands. */
  answer(id: string, state: 'approved' | 'refused'): Promise<Approval | undefined>;
  /** True for exactly one caller, while it is approved. */
  use(id: string): Promise<boolean>;
  /** Ends the questions about a subject that is gone, so that nobody answers them in vain. */
  withdraw(subject: string): Promise<void>;
}

/** Tool definitions as they were first seen, or last accepted. */
export interface PinStore {
  /** Pins the definitions whose ids are new, and returns what is pinned under each id. */
  pinNew(definitions: Map<string, unknown>): Promise<Map<string, unknown>>;
  replace(id: string, definition: unknown): Promise<void>;
}

export type SharedState = SessionState;
