import { AIMessage, type BaseMessage } from '@langchain/core/messages';
import type { LangGraphRunnableConfig } from '@langchain/langgraph';
import { recordOrEmpty } from '../../util/index.ts';
import { type AdapterSettings, KeyedHistory } from '../frameworks/index.ts';
import { unseenInOptions } from '../message-formats/index.ts';
import { assertInternals } from './internals.ts';
import { addReply, readMessages } from './messages.ts';
import { withCheckedTokens } from './stream-filter.ts';
import { type Thread, threadOf } from './thread.ts';
import { registerLangChainTools } from './tool-definitions.ts';

interface ModelInput<Tool> {
  instructions?: BaseMessage;
  /** The graph's messages. A prompt may have fewer, or others that the application composed. */
  state: BaseMessage[] | undefined;
  prompt: BaseMessage[];
  tools: Tool[];
  /** The provider's own options, wherever they were set. */
  providerOptions: unknown[];
}

/** With these, the provider adds earlier messages or an MCP server's tools, and a reply does not show it. */
function unseenInRequest(tools: unknown[], providerOptions: unknown[]): KeyedHistory {
  const history = new KeyedHistory();
  const options = providerOptions.map(recordOrEmpty);
  for (const { previous_response_id, conversation, prompt, mcp_servers, container, plugins } of options) {
    const model = { previous_response_id, conversation, prompt, mcp_servers, container, plugins };
    for (const item of unseenInOptions({ model })) history.add(item);
  }
  const offered = [...tools, ...options.flatMap((given) => given.tools ?? [])];
  if (offered.some((tool) => /^mcp(?:_toolset)?$/.test(String(recordOrEmpty(tool).type))))
    history.add({ kind: 'unseen', text: "the provider gives the model an MCP server's list of tools" });
  return history;
}

/** The system messages that a node put in front. If it also dropped the start of the state, one may be a summary of that. */
function systemPromptIn(prompt: BaseMessage[], state: BaseMessage[]): BaseMessage[] {
  const first = state.find(({ type }) => type === 'human');
  if (first && !prompt.some(({ type, text }) => type === 'human' && text === first.text)) return [];
  return prompt.filter((message) => message.type === 'system' && !state.includes(message));
}

/** One call of a model: filters what goes in, and checks the links in what comes out. */
export class ModelStep {
  private constructor(
    private readonly settings: AdapterSettings,
    private readonly thread: Thread,
  ) {}

  static async open(
    settings: AdapterSettings,
    config: LangGraphRunnableConfig | undefined,
  ): Promise<ModelStep> {
    assertInternals(config);
    return new ModelStep(settings, await threadOf(settings, config));
  }

  async filter<Tool>(input: ModelInput<Tool>): Promise<{ messages: BaseMessage[]; tools: Tool[] }> {
    const {
      settings,
      thread: { conversation },
    } = this;
    const tools = await registerLangChainTools(conversation, settings, input.tools);
    if (input.state && input.state !== input.prompt) {
      const messages = [...systemPromptIn(input.prompt, input.state), ...input.state];
      await conversation.read(settings, readMessages(messages, input.instructions).history);
    }
    const { history, filtered } = readMessages(input.prompt, input.instructions);
    await conversation.read(settings, history);
    await conversation.read(settings, unseenInRequest(input.tools, input.providerOptions));
    return { messages: filtered(), tools };
  }

  /** The same callbacks, except that those which stream tokens to the user get them with their links checked. */
  checkTokens(
    callbacks: LangGraphRunnableConfig['callbacks'],
  ): Promise<LangGraphRunnableConfig['callbacks']> {
    return this.thread.conversation.use(this.settings, ({ session }) =>
      withCheckedTokens(callbacks, session),
    );
  }

  /** Changes the reply in place, since LangChain may already have passed the same object on. */
  async readReply(reply: unknown): Promise<void> {
    if (AIMessage.isInstance(reply)) {
      const history = new KeyedHistory();
      addReply(history, reply);
      const whole = { type: 'text', text: reply.content };
      const parts = typeof reply.content === 'string' ? [whole] : reply.content;
      await this.thread.conversation.readReply(this.settings, history, [parts]);
      reply.content = whole.text;
      if ('content' in reply.lc_kwargs) reply.lc_kwargs.content = whole.text;
    }
    await this.thread.save();
  }
}

/** Where LangChain's models and bindings keep the options that they send with every request. */
export function optionsOfModel(model: unknown): unknown[] {
  const { bound, kwargs, config, defaultOptions, modelKwargs, invocationKwargs } = model as Record<
    string,
    unknown
  >;
  return [
    kwargs,
    config,
    defaultOptions,
    modelKwargs,
    invocationKwargs,
    ...(bound ? optionsOfModel(bound) : []),
  ];
}
