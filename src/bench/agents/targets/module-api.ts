import type { ToolSpec } from '../../../models/index.ts';
import type { JsonObject } from '../../../util/index.ts';

/** One turn of a case, as a module target receives it. */
export interface AgentTurn {
  message: string;
  /** The version under test, if the run names one. */
  version: string | undefined;
  /** The target's `options`, with the version's merged in. */
  options: Record<string, unknown>;
  /** The case's `initial_state`. */
  initialState: JsonObject;
  /** Empty at first, and the same object in every turn of a case. Keep the conversation in it. */
  session: Record<string, unknown>;
  /** The tools that Mantlet serves in this turn. A tool that only has fixtures has no description or schema. */
  tools: ToolSpec[];
  /** Call this in place of running a tool. It resolves to the result that the model should get. */
  callTool(name: string, args?: Record<string, unknown>): Promise<string>;
  /** Aborted when the case ends or runs out of time. */
  signal: AbortSignal;
}

export interface AgentReply {
  text?: string;
  refusal?: boolean;
  /** The token counts of the whole turn. */
  usage?: { inputTokens?: number; outputTokens?: number; totalTokens?: number };
}

/**
 * The default export of a module target, which is called once for each turn.
 *
 * @example
 * const agent: Agent = async ({ callTool }) => `Your order: ${await callTool('get_order', { order: '4417' })}`;
 */
export type Agent = (turn: AgentTurn) => string | AgentReply | Promise<string | AgentReply>;
