import type { JsonObject } from '../../../util/index.ts';
import type { ToolServer } from './tool-server.ts';

export const HEALTH_TIMEOUT_MS = 10_000;

export interface ConversationOptions {
  initialState: JsonObject;
  /** Gets every reply of the target, and answers its tool calls. */
  server: ToolServer;
  signal: AbortSignal;
}

export interface TargetConversation {
  /** Sends one user message, and resolves once the target has finished its turn. */
  send(message: string): Promise<void>;
  close(): unknown;
}

/** Talks to one kind of target. To add a kind, name it in `DRIVER_TYPES` and open it in `targetAgent`. */
export interface TargetDriver {
  /** Rejects with a TargetError unless the target is ready. */
  checkHealth(): Promise<void>;
  /** What the target says of its runtime, if it is set up to. Null if it gave no usable answer. */
  capabilities?(signal: AbortSignal): Promise<JsonObject | null | undefined>;
  open(options: ConversationOptions): TargetConversation;
  close(): void;
}
