import { type BaseMessage, ToolMessage } from '@langchain/core/messages';
import type { ToolCall } from '@langchain/core/messages/tool';
import { getConfig, isGraphBubbleUp, type LangGraphRunnableConfig } from '@langchain/langgraph';
import { messageOf, recordOrEmpty } from '../../util/index.ts';
import { type AdapterOptions, resolveAdapterOptions } from '../frameworks/index.ts';
import { ModelStep, optionsOfModel } from './model-step.ts';
import { ToolStep, type ToolStepOutput } from './tool-step.ts';

interface ModelRequest {
  model: unknown;
  modelSettings?: unknown;
  systemMessage: BaseMessage;
  messages: BaseMessage[];
  tools: unknown[];
  state: { messages: BaseMessage[] };
}

interface ToolRequest {
  toolCall: ToolCall;
  tool: object | undefined;
  state: unknown;
  runtime: { signal?: AbortSignal };
}

/** An `AgentMiddleware`. That type is not imported, since it changes the types of zod for a whole program. */
export interface GuardMiddleware {
  name: string;
  wrapModelCall<Request extends ModelRequest, Reply>(
    request: Request,
    handler: (request: Request) => Reply | Promise<Reply>,
  ): Promise<Reply>;
  wrapToolCall<Request extends ToolRequest>(
    request: Request,
    handler: (request: Request) => ToolStepOutput | Promise<ToolStepOutput>,
  ): Promise<ToolStepOutput>;
}

/** An agent gives the model its tools' errors, but ends the run instead once any middleware wraps its calls. */
function errorAsResult(
  error: unknown,
  { id = '', name }: ToolCall,
  signal: AbortSignal | undefined,
): ToolMessage {
  if (isGraphBubbleUp(error) || signal?.aborted) throw error;
  const content = `Error: ${messageOf(error)}\n Please fix your mistakes.`;
  return new ToolMessage({ tool_call_id: id, name, content, status: 'error' });
}

/** The tool, but refusing arguments that middleware after the guard changed into ones that the guard holds. */
function checkingChanges<Tool extends object>(
  tool: Tool,
  step: ToolStep,
  checked: ToolCall,
  taskConfig?: LangGraphRunnableConfig,
): Tool {
  const { invoke } = tool as { invoke(call: ToolCall, config: unknown): unknown };
  const guardedInvoke = async (call: ToolCall, config: object) => {
    const content = await step.holdIfChanged(checked, call);
    // The agent passes its node's configuration, which would put an interrupt or a sub-agent outside the call's task.
    const inTask = taskConfig && { configurable: taskConfig.configurable, config: taskConfig };
    if (content === undefined) return invoke.call(tool, call, { ...config, ...inTask });
    return new ToolMessage({ tool_call_id: call.id ?? '', name: call.name, content, status: 'error' });
  };
  return new Proxy(tool, {
    get: (target, key) => (key === 'invoke' ? guardedInvoke : Reflect.get(target, key)),
  });
}

/** For `createAgent({ middleware })`. It adds no node and no state, and one can serve every user. */
export function guardMiddleware(options: AdapterOptions = {}): GuardMiddleware {
  const settings = resolveAdapterOptions('guardMiddleware', options);
  return {
    name: 'Mantlet',

    async wrapModelCall(request, handler) {
      const config = getConfig();
      const step = await ModelStep.open(settings, config);
      const filtered = await step.filter({
        instructions: request.systemMessage,
        state: request.state.messages,
        prompt: request.messages,
        tools: request.tools,
        providerOptions: [request.modelSettings, ...optionsOfModel(request.model)],
      });
      // The agent calls its model with this very object.
      const { callbacks } = config;
      config.callbacks = await step.checkTokens(callbacks);
      try {
        const reply = await handler({ ...request, ...filtered });
        // With structured output, the model's message is the first of several.
        const { messages } = recordOrEmpty(reply);
        await step.readReply(Array.isArray(messages) ? messages[0] : reply);
        return reply;
      } finally {
        config.callbacks = callbacks;
      }
    },

    async wrapToolCall(request, handler) {
      const { toolCall, tool, state, runtime } = request;
      const step = await ToolStep.open(settings, state, toolCall, tool ? [tool] : []);
      return step.run(toolCall, async (checked, taskConfig) => {
        try {
          return await handler({
            ...request,
            toolCall: checked,
            tool: tool && checkingChanges(tool, step, checked, taskConfig),
          });
        } catch (error) {
          return errorAsResult(error, toolCall, runtime.signal);
        }
      });
    },
  };
}
