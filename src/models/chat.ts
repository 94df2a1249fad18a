import type { JsonObject } from '../util/index.ts';
import type { Call, Message, ToolSpec } from './messages.ts';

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
  schema?: JsonObject;
  signal?: AbortSignal;
  /** Called for an attempt that gave no usable reply, and that the server may charge for. */
  onFailedAttempt?(usage: Usage): void;
  /** If it rejects, the request is not tried again. */
  beforeRetry?(): Promise<void>;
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
  /** To be put in the assistant's message when the conversation goes on. */
  providerData?: unknown;
  usage: Usage;
  /** The host and the model that answered, as far as the reply says. A router may pick others for each request. */
  servedBy?: string;
  /** The reply reached the limit on output tokens. */
  isCutOff?: boolean;
  /** The attempts that failed before this one. */
  retries?: number;
  /** The time of this attempt alone. */
  milliseconds?: number;
}

export type ChatModel = (request: ChatRequest) => Promise<Reply>;

interface ErrorFacts {
  /** The server is down or refuses us, so that other trials would fail as well. */
  isOutage?: boolean;
  /** The key, the account or the model's name is wrong, so that no later request will do better. */
  isRefusal?: boolean;
  /** The provider's content filter blocked the prompt or the reply. */
  isFiltered?: boolean;
  isRetryable?: boolean;
  /** What the server's Retry-After asks for, in milliseconds. */
  retryAfter?: number;
}

/** A model gave no usable reply. The message holds no key. */
export class ModelError extends Error {
  override readonly name = 'ModelError';
  readonly isOutage: boolean;
  readonly isRefusal: boolean;
  readonly isFiltered: boolean;
  readonly isRetryable: boolean;
  readonly retryAfter: number | undefined;

  constructor(message: string, facts: ErrorFacts = {}) {
    super(message);
    this.isOutage = facts.isOutage ?? false;
    this.isRefusal = facts.isRefusal ?? false;
    this.isFiltered = facts.isFiltered ?? false;
    this.isRetryable = facts.isRetryable ?? false;
    this.retryAfter = facts.retryAfter;
  }
}
