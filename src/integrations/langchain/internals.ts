import type { BaseCheckpointSaver, LangGraphRunnableConfig } from '@langchain/langgraph';
import { MantletError } from '../../util/index.ts';
import { unsupportedVersion } from '../frameworks/index.ts';

/** The parts of a task's configuration that LangGraph has no accessor for. */
export interface GraphInternals {
  thread_id?: string;
  checkpoint_ns?: string;
  /** The current checkpoint of this graph and of each graph around it, by namespace. */
  checkpoint_map?: Record<string, string>;
  __pregel_checkpointer?: BaseCheckpointSaver;
  __pregel_abort_signals?: { externalAbortSignal?: object };
  /** Made for each attempt at a task. */
  __pregel_scratchpad?: { currentTaskInput?: unknown; nullResume?: unknown; callCounter?: number };
}

const TASK_KEYS = ['checkpoint_ns', 'checkpoint_map', '__pregel_checkpointer', '__pregel_scratchpad'];
const SCRATCHPAD_KEYS = ['currentTaskInput', 'nullResume', 'callCounter'];

export const internalsOf = (config: LangGraphRunnableConfig | undefined): GraphInternals =>
  config?.configurable ?? {};

/** Call it before a task's internals are used. Outside a graph there are none. */
export function assertInternals(config: LangGraphRunnableConfig | undefined): void {
  const internals = internalsOf(config);
  const scratchpad = internals.__pregel_scratchpad;
  if (!scratchpad && config?.metadata?.langgraph_node === undefined) return;
  if (!scratchpad && !internals.checkpoint_ns) {
    throw new MantletError(
      "Mantlet cannot find this step's thread, because its `configurable` was replaced.",
      {
        hint: "Pass the node's own along: { configurable: { ...config.configurable, ...yours } }.",
      },
    );
  }
  const missing =
    TASK_KEYS.find((key) => !(key in internals)) ??
    SCRATCHPAD_KEYS.find((key) => !(key in Object(scratchpad)));
  if (missing) throw unsupportedVersion('@langchain/langgraph', missing);
}
