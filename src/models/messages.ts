import type { JsonObject } from '../util/index.ts';

export interface Call {
  id: string;
  tool: string;
  /** Text when the model's arguments were not a JSON object, as when its reply was cut off. */
  args: JsonObject | string;
}

export type Message =
  | { role: 'system' | 'user'; content: string }
  /** `providerData` is what the provider wants back unchanged, such as signed reasoning. */
  | { role: 'assistant'; content: string; reasoning?: string; calls?: Call[]; providerData?: unknown }
  | { role: 'tool'; content: string; callId: string; tool: string; isError?: boolean };

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema for the arguments. */
  inputSchema: JsonObject;
}
