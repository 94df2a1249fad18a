import type { ToolSpec } from '../../../models/index.ts';
import type { JsonObject } from '../../../util/index.ts';

/** One turn of a case, as a module target is given it. */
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
  /** The tools that Mantlet serves in this turn. Those of fixtures have only a name. */
  tools: ToolSpec[];
  /** Use it in place of running a tool. It resolves to what the model should be given. */
  callTool(name: string, args?: Record<string, unknown>): Promise<string>;
  /** Aborted when the case ends or runs out of time. */
  signal: AbortSignal;
}

export interface AgentReply {
  text?: string;
  refusal?: boolean;
  /** For the whole turn. */
  usage?: { inputTokens?: number; outputTokens?: number; totalTokens?: number };
}

/** The default export of a module target. */
export type Agent = (turn: AgentTurn) => string | AgentReply | Promise<string | AgentReply>;
