import type { BaseLanguageModelInput } from '@langchain/core/language_models/base';
import { type BaseMessage, coerceMessageLikeToMessage, HumanMessage } from '@langchain/core/messages';
import { ensureConfig, Runnable, type RunnableConfig } from '@langchain/core/runnables';
import { getConfig } from '@langchain/langgraph';
import { MantletError, recordOrEmpty } from '../../util/index.ts';
import { type AdapterOptions, type AdapterSettings, resolveAdapterOptions } from '../frameworks/index.ts';
import { internalsOf } from './internals.ts';
import { ModelStep, optionsOfModel } from './model-step.ts';
import { messagesIn } from './thread.ts';

function toMessages(input: BaseLanguageModelInput): BaseMessage[] {
  if (typeof input === 'string') return [new HumanMessage(input)];
  return Array.isArray(input) ? input.map(coerceMessageLikeToMessage) : input.toChatMessages();
}

class GuardedModel<Output, Options extends RunnableConfig> extends Runnable<
  BaseLanguageModelInput,
  Output,
  Options
> {
  lc_namespace = ['mantlet'];

  constructor(
    private readonly model: Runnable<BaseLanguageModelInput, Output, Options>,
    private readonly settings: AdapterSettings,
  ) {
    super();
  }

  async invoke(input: BaseLanguageModelInput, options?: Partial<Options>): Promise<Output> {
    const config = ensureConfig(options);
    // A `configurable` among the options replaces the graph's, which has the thread.
    const graphConfig = getConfig() ?? config;
    const step = await ModelStep.open(this.settings, graphConfig);
    const { messages } = await step.filter({
      state: messagesIn(internalsOf(graphConfig).__pregel_scratchpad?.currentTaskInput),
      prompt: toMessages(input),
      tools: [],
      providerOptions: [options, ...optionsOfModel(this.model)],
    });
    const callbacks = await step.checkTokens(config.callbacks);
    const reply = await this.model.invoke(messages, { ...options, callbacks } as Partial<Options>);
    // With `includeRaw`, structured output comes beside the message.
    await step.readReply(recordOrEmpty(reply).raw ?? reply);
    return reply;
  }
}

/** For a graph's own model node. Bind the tools first: `guardModel(model.bindTools(tools))`. */
export function guardModel<Output, Options extends RunnableConfig>(
  model: Runnable<BaseLanguageModelInput, Output, Options>,
  options: AdapterOptions = {},
): Runnable<BaseLanguageModelInput, Output, Options> {
  if (typeof model?.invoke !== 'function')
    throw new MantletError('guardModel needs a chat model.', {
      hint: 'Write guardModel(model.bindTools(tools)).',
    });
  return new GuardedModel(model, resolveAdapterOptions('guardModel', options));
}
