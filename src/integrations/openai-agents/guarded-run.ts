import { AsyncLocalStorage } from 'node:async_hooks';
import type { AgentOutputItem, ModelRequest } from '@openai/agents';
import type { AdapterSettings, AgentConversation } from '../frameworks/index.ts';
import type { JsonNode } from '../message-formats/index.ts';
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
    const tools = await this.filterTools(request.tools);
    const { input: given } = request;
    const input =
      typeof given === 'string' ? [{ role: 'user' as const, content: given }] : structuredClone(given);
    const history = readItems(input, request.systemInstructions);
    await conversation.read(settings, history);
    const searches = input.filter((item) => item.type === 'tool_search_output');
    for (const search of searches) search.tools = await this.filterTools(search.tools);
    await conversation.read(settings, unseenInRequest(request));
    return { ...request, tools, input: history.isChanged || searches.length > 0 ? input : given };
  }

  /** Cuts injections from the descriptions of tools, whether a request offers them or a search found them. */
  private async filterTools<Tool extends JsonNode>(tools: Tool[], namespace?: string): Promise<Tool[]> {
    const filtered: Tool[] = [];
    for (const tool of tools) filtered.push({ ...tool, ...(await this.changesTo(tool, namespace)) });
    return filtered;
  }

  private async changesTo(tool: JsonNode, outerNamespace: string | undefined): Promise<JsonNode> {
    const name = String(tool.name);
    if (tool.type === 'namespace' && Array.isArray(tool.tools))
      return { tools: await this.filterTools(tool.tools, name) };
    if (tool.type !== 'function') return {};
    const { description, inputSchema } = await this.conversation.register(this.settings, {
      name: qualifiedName({ name, namespace: (tool.namespace as string | undefined) ?? outerNamespace }),
      description: String(tool.description ?? ''),
      inputSchema: tool.parameters,
    });
    return { description, parameters: inputSchema };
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
