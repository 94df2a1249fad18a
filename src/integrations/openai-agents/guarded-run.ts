import { AsyncLocalStorage } from 'node:async_hooks';
import type { AgentOutputItem, ModelRequest } from '@openai/agents';
import type { AdapterSettings, AgentConversation } from '../frameworks/index.ts';
import { qualifiedName, readItems, unseenInRequest } from './items.ts';
import { RunCalls } from './run-calls.ts';

/** Agents and tools are shared by all users, so they find the run that they are working for here. */
export const currentRun = new AsyncLocalStorage<GuardedRun>();

/** One `runner.run`, with its hand-offs and the agents that its tools run. */
export class GuardedRun {
  readonly calls: RunCalls;

  constructor(
    readonly settings: AdapterSettings,
    readonly conversation: AgentConversation,
  ) {
    this.calls = new RunCalls(settings, conversation);
  }

  /** Returns the request as the model should see it. */
  async filterRequest(request: ModelRequest): Promise<ModelRequest> {
    const { settings, conversation } = this;
    const tools: ModelRequest['tools'] = [];
    for (const tool of request.tools) {
      if (tool.type !== 'function') tools.push(tool);
      else {
        const definition = {
          name: qualifiedName(tool),
          description: tool.description,
          inputSchema: tool.parameters,
        };
        const { description = '', inputSchema } = await conversation.register(settings, definition);
        tools.push({ ...tool, description, parameters: inputSchema as typeof tool.parameters });
      }
    }
    const { input: given } = request;
    const input =
      typeof given === 'string' ? [{ role: 'user' as const, content: given }] : structuredClone(given);
    const history = readItems(input, request.systemInstructions);
    await conversation.read(settings, history);
    await conversation.read(settings, unseenInRequest(request));
    return { ...request, tools, input: history.isChanged ? input : given };
  }

  /** Removes leaking links from the reply, and checks its calls. */
  async readReply(request: ModelRequest, output: AgentOutputItem[]): Promise<void> {
    const { settings, conversation } = this;
    const messages = output.flatMap((item) =>
      'role' in item && item.role === 'assistant' ? [item.content] : [],
    );
    await conversation.readReply(settings, readItems(output), messages);
    await this.calls.check(request, output);
  }
}
