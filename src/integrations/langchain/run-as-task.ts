import type { ToolMessage } from '@langchain/core/messages';
import { Command, getConfig, isCommand, type LangGraphRunnableConfig, task } from '@langchain/langgraph';
import { internalsOf } from './internals.ts';

/** Above the numbers of any tasks that the application starts in the same node. */
const FIRST_TASK_NUMBER = 1_000_000;

/**
 * A node starts again when it is resumed, but LangGraph keeps the results of its finished tasks. The task shows in a
 * stream as an update of the same node, with no messages.
 */
export async function runAsTask(
  position: number,
  run: (config: LangGraphRunnableConfig) => Promise<ToolMessage | Command>,
): Promise<ToolMessage | Command> {
  const config = getConfig();
  const node = internalsOf(config).__pregel_scratchpad ?? {};
  const start = task(String(config.metadata?.langgraph_node), async () => {
    const taskConfig = getConfig();
    // Tools read the graph's state with `getCurrentTaskInput`.
    Object.assign(internalsOf(taskConfig).__pregel_scratchpad ?? {}, {
      currentTaskInput: node.currentTaskInput,
    });
    const output = await run(taskConfig);
    if (!isCommand(output)) return { messages: [], result: { message: output } };
    // A checkpointer does not restore a command.
    const { update, goto, graph, resume } = output;
    return { messages: [], result: { command: { update, goto, graph, resume } } };
  });
  // LangGraph numbers tasks as they start. Middleware may delay a call, which would then get another call's result.
  const { callCounter } = node;
  node.callCounter = FIRST_TASK_NUMBER + position;
  const started = start();
  node.callCounter = callCounter;
  const { result } = await started;
  return result.message ?? new Command(result.command);
}
