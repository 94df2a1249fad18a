import type { ToolCall } from '@langchain/core/messages/tool';
import type { LangGraphRunnableConfig } from '@langchain/langgraph';
import type { ToolNode } from '@langchain/langgraph/prebuilt';
import { MantletError } from '../../util/index.ts';
import { type AdapterOptions, resolveAdapterOptions, unsupportedVersion } from '../frameworks/index.ts';
import { ToolStep, type ToolStepOutput } from './tool-step.ts';

type RunTool = (call: ToolCall, config: LangGraphRunnableConfig, state: unknown) => Promise<ToolStepOutput>;

const guardedNodes = new WeakSet<object>();

/** Makes a `ToolNode` check each call and filter each result, and returns it. */
export function guardToolNode<Node extends ToolNode>(node: Node, options: AdapterOptions = {}): Node {
  const settings = resolveAdapterOptions('guardToolNode', options);
  if (!Array.isArray(node?.tools) || guardedNodes.has(node)) {
    throw new MantletError('guardToolNode needs a ToolNode that is not guarded yet.', {
      hint: 'Write guardToolNode(new ToolNode(tools)).',
    });
  }
  const open = node as unknown as { runTool?: RunTool };
  const runTool = open.runTool?.bind(node);
  if (!runTool) throw unsupportedVersion('@langchain/langgraph', 'ToolNode.runTool');
  guardedNodes.add(node);
  open.runTool = async (call, config, state) => {
    const step = await ToolStep.open(settings, state, call, node.tools);
    return step.run(call, (checked, taskConfig = config) => runTool(checked, taskConfig, state));
  };
  return node;
}
