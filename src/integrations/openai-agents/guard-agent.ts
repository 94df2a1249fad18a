import type { Agent, Handoff } from '@openai/agents';
import { MantletError } from '../../util/index.ts';
import { unsupportedVersion } from '../frameworks/index.ts';
import { guardAgentModel, guardedModelsOf } from './guard-model.ts';
import { guardAgentTool, guardedAgentTools, runsAgent } from './guard-tools.ts';
import { currentRun } from './guarded-run.ts';
import { markingNewMessages } from './handoffs.ts';

// biome-ignore lint/suspicious/noExplicitAny: the SDK's own bound for an agent with any context and output.
export type AnyAgent = Agent<any, any>;

const guardedAgents = new WeakSet<AnyAgent>();
const guardedHandoffs = new WeakSet<object>();

function guardHandoff(handoff: Pick<Handoff, 'onInvokeHandoff' | 'inputFilter'>): void {
  if (guardedHandoffs.has(handoff)) return;
  guardedHandoffs.add(handoff);
  const { onInvokeHandoff } = handoff;
  handoff.onInvokeHandoff = async (...args) => guardAgent(await onInvokeHandoff.apply(handoff, args));
  handoff.inputFilter &&= markingNewMessages(handoff.inputFilter);
}

/**
 * Lets a guarded runner see the agent's model and tools, and returns the same agent. The runner does this itself for the
 * agents that it runs or hands off to, so you need it only before `asTool`.
 */
export function guardAgent<Given extends AnyAgent>(agent: Given): Given {
  if (typeof agent?.getAllTools !== 'function')
    throw new MantletError('guardAgent needs an Agent.', { hint: 'Write guardAgent(new Agent({ ... })).' });
  if (typeof agent.model === 'object') agent.model = guardAgentModel(agent.model);
  if (guardedAgents.has(agent)) return agent;
  const { getAllTools, getEnabledHandoffs, asTool, clone } = agent;
  if (!runsAgent(asTool.call(agent, { toolName: 'probe' } as never)))
    throw unsupportedVersion('@openai/agents', 'mark on a tool that runs an agent');
  guardedAgents.add(agent);

  // The SDK calls these before every step, so they also cover MCP tools and whatever was added since.
  agent.getAllTools = async (...args) => {
    const tools = await getAllTools.apply(agent, args);
    const run = currentRun.getStore();
    if (run) [run.calls.context] = args;
    for (const tool of tools) guardAgentTool(tool);
    return tools;
  };
  agent.getEnabledHandoffs = async (...args) => {
    const handoffs = await getEnabledHandoffs.apply(agent, args);
    for (const handoff of handoffs) guardHandoff(handoff);
    return handoffs;
  };
  agent.asTool = ((options: Parameters<Agent['asTool']>[0]) => {
    const runConfig = options.runConfig && { ...options.runConfig, ...guardedModelsOf(options.runConfig) };
    const tool = asTool.call(agent, { ...options, runConfig } as never);
    guardedAgentTools.add(tool.invoke);
    return tool;
  }) as Agent['asTool'];
  // The SDK runs a sandbox agent as a clone that also has the sandbox's tools.
  agent.clone = (config) => guardAgent(clone.call(agent, config));
  // A run may be resumed at any of these, without a hand-off in this process.
  for (const handoff of agent.handoffs) guardAgent('agent' in handoff ? handoff.agent : handoff);
  return agent;
}
