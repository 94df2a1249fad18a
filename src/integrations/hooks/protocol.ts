import type { ToolCall } from '../../guard/index.ts';
import type { JsonNode } from '../message-formats/index.ts';
import type { SessionLogFormat } from '../session-logs/index.ts';

/** A field of a payload that the model will read. The guard filters it in place. */
export type ResultField = [parent: JsonNode, key: string];

/** What a person chose or typed when a tool put the agent's question to them. */
export interface UserReply {
  question: string;
  answer: string;
}

/** What an event means to the guard. A call has no `id` if its client gives none. */
export type HookStep =
  | { kind: 'start' }
  /** `source` is `agent` for a message that arrives as a prompt, but that no person wrote. */
  | { kind: 'prompt'; text: string; source: 'user' | 'agent' }
  /** Where a client runs two hooks for a call with no `id`, `hook` tells which of them this is. */
  | { kind: 'call'; call: ToolCall; hook?: string }
  | { kind: 'result'; call: ToolCall; fields: ResultField[]; replies?: UserReply[] }
  | { kind: 'answer'; text: string }
  /** An event that this version does not know. The model may have seen its content. */
  | { kind: 'unknown'; content: unknown };

export interface HookEvent {
  /** The same for a resumed session, and for its sub-agents. */
  sessionId: string;
  /** The current folder. That of a session's first event, or of its latest start, gives its workspace. */
  cwd?: string;
  /** For a client that states the workspace, and not always the current folder. */
  workspace?: string;
  /** The client's own log of the session, followed by that of the sub-agent, if the event is a sub-agent's. */
  logFiles?: string[];
  /** The model was given something before this event, which a session that begins here has missed. */
  hasPast?: boolean;
  /** What the model gets with this event, and no hook gives. */
  unseen?: string;
  step: HookStep;
}

/** What the hook prints, and how it exits. Every client takes exit code 2 as a refusal. */
export interface HookReply {
  output: object;
  error?: string;
  exitCode?: 2;
}

export const NO_OPINION: HookReply = { output: {} };

/** How one client speaks to its hooks. To add a client, write its file in clients/, and list it in `all-clients.ts`. */
export interface HookProtocol {
  /** For a client that writes its log late. It is awaited before `read`, and never rejects. */
  waitForLog?(payload: JsonNode): Promise<void>;
  /** Undefined for an event that tells the guard nothing. Throws a `MantletError` if the payload is malformed. */
  read(payload: JsonNode): HookEvent | undefined;
  /** Whether the answer `ask` stops the call until a person agrees. Where it would let the call run, `deny` is used. */
  canAsk(payload: JsonNode): boolean;
  hold(verdict: 'ask' | 'deny', reason: string, payload: JsonNode): HookReply;
  /** Gives the model the result that was filtered in `payload`. Undefined if the client cannot replace this one. */
  replaceResult(payload: JsonNode): HookReply | undefined;
  /** Shows the user a message at the start of a session. */
  notify?(message: string): HookReply;
  logFormat?: SessionLogFormat;
}
