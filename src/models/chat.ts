import type { Args, Call, Message, ToolSpec } from '../core/case.ts';

/** Why a model is being asked. A real model learns this from the prompt; the scripted agent reads it here. */
export type Purpose =
  'act' | 'act-once' | 'plan' | 'gather' | 'critique' | 'choose-skills' | 'edit-memory' | 'judge';

export interface ChatRequest {
  purpose: Purpose;
  /** Which of a harness's agents is asking. */
  agent?: string;
  messages: Message[];
  tools?: ToolSpec[];
  /** A JSON Schema that the reply's text must follow. */
  schema?: Args;
  signal?: AbortSignal;
}

/** Null where the server did not say. */
export interface Usage {
  input: number | null;
  output: number | null;
}

export interface Reply {
  text: string;
  reasoning?: string;
  calls: Call[];
  usage: Usage;
  /** The reply reached the limit on output tokens. */
  isCutOff?: boolean;
  /** The attempts that failed before this one. */
  retries?: number;
  /** The time of this attempt alone. */
  milliseconds?: number;
}

export type ChatModel = (request: ChatRequest) => Promise<Reply>;

/** A model gave no usable reply. The message holds no key. */
export class ModelError extends Error {
  override readonly name = 'ModelError';
  /** The server is down or refuses us, so that other trials would fail as well. */
  readonly isOutage: boolean;
  readonly isRetryable: boolean;
  /** What the server's Retry-After asks for, in milliseconds. */
  readonly retryAfter: number | undefined;

  constructor(
    message: string,
    facts: { isOutage?: boolean; isRetryable?: boolean; retryAfter?: number } = {},
  ) {
    super(message);
    this.isOutage = facts.isOutage ?? false;
    this.isRetryable = facts.isRetryable ?? false;
    this.retryAfter = facts.retryAfter;
  }
}
