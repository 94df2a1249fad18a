import type { Call, ToolSpec } from '../../../models/index.ts';
import type { ErrorCode } from '../../../sessions/index.ts';
import type { JsonObject } from '../../../util/index.ts';

/** A trial on a target could not go on. The message holds nothing that the target sent, and no address. */
export class TargetError extends Error {
  override readonly name = 'TargetError';

  constructor(
    readonly code: ErrorCode,
    problem: string,
  ) {
    super(`${code}: ${problem}`);
  }
}

export const unreachable = (problem: string): TargetError => new TargetError('target_unreachable', problem);

export interface TargetCall extends Call {
  /** A JSON Schema that the target expects of the result. */
  resultSchema?: JsonObject;
}

export interface Tokens {
  input: number | null;
  output: number | null;
  total: number | null;
}

/** What a target says before it next waits. */
export interface Utterance {
  text: string;
  calls: TargetCall[];
  isRefusal?: boolean;
  /** Its first call came before any text. */
  callsFirst?: boolean;
  tokens?: Tokens;
}

/** Mantlet's end of one conversation. Each method rejects once the trial cannot go on. */
export interface Host {
  /** Records an utterance, and returns the result of each of its calls. */
  answer(utterance: Utterance): Promise<string[]>;
  /** Records an utterance whose calls the target has run itself. */
  observe(utterance: Utterance): Promise<void>;
  /** Records what a reply held before it broke off. Its calls never ran. */
  abandon(utterance: Utterance): Promise<void>;
  listTools(): ToolSpec[];
}

export interface Opening {
  initialState: JsonObject;
  host: Host;
  signal: AbortSignal;
}

export interface Conversation {
  /** Plays one turn, to the target's last word. */
  say(message: string): Promise<void>;
  close(): unknown;
}

/** One version of a team's own agent. */
export interface Target {
  /** What it was given to prove itself with, which must reach no trace. */
  secrets: string[];
  /** Rejects with a TargetError unless it is ready. */
  checkHealth(): Promise<void>;
  /** What it says of its runtime, if it is set up to. Null if it gave no usable answer. */
  capabilities?(signal: AbortSignal): Promise<JsonObject | null>;
  open(opening: Opening): Conversation;
  close(): void;
}
