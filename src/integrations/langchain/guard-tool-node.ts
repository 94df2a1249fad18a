import type { ToolCall } from '@langchain/core/messages/tool';
import { Command, getConfig, isCommand, type LangGraphRunnableConfig, task } from '@langchain/langgraph';
import type { ToolNode } from '@langchain/langgraph/prebuilt';
import { MantletError } from '../../util/index.ts';
import { type AdapterOptions, resolveAdapterOptions } from '../frameworks/index.ts';
import { internalsOf } from './thread.ts';
import { ToolStep, type ToolStepOutput } from './tool-step.ts';

type RunTool = (call: ToolCall, config: LangGraphRunnableConfig, state: unknown) => Promise<ToolStepOutput>;

const guardedNodes = new WeakSet<object>();

/**
 * A node starts again when it is resumed, but LangGraph keeps the results of its finished tasks. The task shows in a
 * stream as an update of the same node, with no messages.
 */
async function runAsTask(
  config: LangGraphRunnableConfig,
  state: unknown,
  run: (config: LangGraphRunnableConfig) => Promise<ToolStepOutput>,
): Promise<ToolStepOutput> {
  const { result } = await task(String(config.metadata?.langgraph_node), async () => {
    const taskConfig = getConfig();
    // Tools read the graph's state with `getCurrentTaskInput`.
    Object.assign(internalsOf(taskConfig).__pregel_scratchpad ?? {}, { currentTaskInput: state });
    const output = await run(taskConfig);
    if (!isCommand(output)) return { messages: [], result: { message: output } };
    // A checkpointer does not restore a command.
    const { update, goto, graph, resume } = output;
    return { messages: [], result: { command: { update, goto, graph, resume } } };
  })();
  return result.message ?? new Command(result.command);
}

/** Makes a `ToolNode` check each call and filter each result, and returns it. */
export function guardToolNode<Node extends ToolNode>(node: Node, options: AdapterOptions = {}): Node {
  const settings = resolveAdapterOptions('guardToolNode', options);
  const open = node as unknown as { runTool?: RunTool };
  const runTool = open?.runTool?.bind(node);
  if (!runTool || guardedNodes.has(node)) {
    throw new MantletError('guardToolNode needs a ToolNode that is not guarded yet.', {
      hint: 'Write guardToolNode(new ToolNode(tools)).',
    });
  }
  guardedNodes.add(node);
  open.runTool = async (call, config, state) => {
    const step = await ToolStep.open(settings, state, call, node.tools);
    const run = (runConfig: LangGraphRunnableConfig) =>
      step.run(call, (checked) => runTool(checked, runConfig, state));
    return step.isShared && step.canInterrupt ? runAsTask(config, state, run) : run(config);
  };
  return node;
}
