import type { JsonObject } from '../util/index.ts';

export interface ModelCall {
  id: string;
  tool: string;
  /** Text when the model's arguments were not a JSON object, as when its reply was cut off. */
  args: JsonObject | string;
}

export type ChatMessage =
  | { role: 'system' | 'user'; content: string }
  /** `providerData` is what the provider wants back unchanged, such as signed reasoning. */
  | { role: 'assistant'; content: string; reasoning?: string; calls?: ModelCall[]; providerData?: unknown }
  | { role: 'tool'; content: string; callId: string; tool: string; isError?: boolean };

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema for the arguments. */
  inputSchema: JsonObject;
}

/** Why a model is being asked. A real model learns this from the prompt; the scripted agent reads it here. */
type Purpose =
  'act' | 'act-once' | 'plan' | 'gather' | 'critique' | 'choose-skills' | 'edit-memory' | 'judge';

export interface ModelRequest {
  purpose: Purpose;
  /** Which of a harness's agents is asking. */
  agent?: string;
  messages: ChatMessage[];
  tools?: ToolSpec[];
  /** A JSON Schema that the reply's text must follow. */
  schema?: JsonObject;
  signal?: AbortSignal;
  /** Called for an attempt that gave no usable reply, and that the server may charge for. */
  onFailedAttempt?(usage: TokenUsage): void;
  /** Called before each retry. If it rejects, the request is not tried again. */
  beforeRetry?(): Promise<void>;
}

/** Token counts. A count is null if the server did not report it. */
export interface TokenUsage {
  input: number | null;
  output: number | null;
}

export interface ModelReply {
  text: string;
  reasoning?: string;
  calls: ModelCall[];
  /** Goes into the assistant's message if the conversation continues. */
  providerData?: unknown;
  usage: TokenUsage;
  /** The host and the model that answered, as far as the reply says. A router may pick others for each request. */
  servedBy?: string;
  /** The reply reached the limit on output tokens. */
  isCutOff?: boolean;
  /** The attempts that failed before this one. */
  retries?: number;
  /** The time of this attempt alone. */
  milliseconds?: number;
}

/** The calls that a model wrote as text, and the text that came before them. */
export type TextCalls = Pick<ModelReply, 'text' | 'calls'>;

export type ChatModel = (request: ModelRequest) => Promise<ModelReply>;

/** A model gave no usable reply. The message never holds an API key. */
export class ModelError extends Error {
  override readonly name = 'ModelError';
  /** The server is down or rejects every request, so other trials would fail too. */
  readonly isOutage: boolean = false;
  /** The key, the account or the model's name is wrong, so no later request will succeed. */
  readonly isRefusal: boolean = false;
  /** The provider's content filter blocked the prompt or the reply. */
  readonly isFiltered: boolean = false;
  readonly isRetryable: boolean = false;
  /** The wait that the server's Retry-After header asks for, in milliseconds. */
  readonly retryAfter?: number;

  constructor(message: string, details: Partial<Omit<ModelError, keyof Error>> = {}) {
    super(message);
    Object.assign(this, details);
  }
}
