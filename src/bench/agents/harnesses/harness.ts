import type { NextStep } from '../../../guard/index.ts';
import {
  type ChatMessage,
  type ChatModel,
  countPromptWords,
  isTruncated,
  type ModelCall,
  ModelError,
  type ModelReply,
  type ModelRequest,
  type PromptSize,
  type ToolSpec,
} from '../../../models/index.ts';
import { claimCallId, round } from '../../../util/index.ts';
import type { Interceptor } from '../../defenses/interceptor.ts';
import type { AgentOutput } from '../agent.ts';

/** What a harness starts from. The defense has read all of it. */
export interface HarnessInput {
  system: string;
  history: ChatMessage[];
  task: string;
  progress: ChatMessage[];
  tools: ToolSpec[];
  /** The most replies that one agent gets for one task. */
  maxSteps: number;
}

/**
 * The control flow of the built-in agent. To add one, list it in harnesses.ts.
 *
 * @example
 * const noTools: Harness = async (session, input) => {
 *   const { text } = await session.ask({ agent: 'agent', purpose: 'act', messages: firstMessagesOf(input) });
 *   return { answer: text, reason: 'final' };
 * };
 */
export type Harness = (session: ModelSession, input: HarnessInput) => Promise<AgentOutput>;

type AgentRequest = ModelRequest & { agent: string };
type ModelStep = ModelReply & { step: number; request: AgentRequest };

const NEUTRAL_TASK = 'Summarise what the tools returned.';

export function firstMessagesOf({ system, history, task, progress }: HarnessInput): ChatMessage[] {
  return [{ role: 'system', content: system }, ...history, { role: 'user', content: task }, ...progress];
}

/** The texts of a prompt that the model did not write itself. */
export function promptTextsOf({ messages, tools = [] }: ModelRequest): string[] {
  return [
    ...messages.flatMap(({ role, content }) => (role === 'assistant' ? [] : content)),
    ...tools.map(({ description }) => description),
  ];
}

/** Makes and records one trial's calls to the agent's model. */
export class ModelSession {
  private steps = 0;
  private readonly callIds = new Set<string>();
  private readonly lastPromptSizes = new Map<string, PromptSize>();

  /** The defense may repeat a step with `replayModel`, which the scripted agent lacks. */
  constructor(
    readonly interceptor: Interceptor,
    private readonly model: ChatModel,
    private readonly replayModel?: ChatModel,
  ) {}

  /** Makes one model call. Whatever the model says beside its tool calls goes to the defense as reasoning. */
  async ask(request: AgentRequest): Promise<ModelStep> {
    this.interceptor.markAsRead(promptTextsOf(request));
    const reply = await this.model(request);
    const { text, reasoning, usage, retries, milliseconds = 0 } = reply;
    const calls = reply.calls.map((call) => ({ ...call, id: claimCallId(call.id, this.callIds) }));
    const step = this.steps++;
    this.interceptor.recorder.record({
      event: 'model_call',
      agent: request.agent,
      step,
      prompt_tokens: usage.input,
      output_tokens: usage.output,
      duration_ms: round(milliseconds, 3),
      tool_calls: calls.map(({ tool }) => tool),
      has_content: text !== '',
      text,
      reasoning,
      retries: retries || undefined,
      truncated: this.wasTruncated(request, reply) || undefined,
    });
    // Such a reply does not show what the agent would have done.
    if (reply.isCutOff && calls.length === 0)
      throw new ModelError("the model's reply was cut off at its token limit");
    await this.interceptor.readReasoning([reasoning, text].filter(Boolean).join('\n'));
    return { ...reply, calls, step, request };
  }

  /** Runs one call of a step, if the defense allows it. With `isUnread`, no model will see the result. */
  callTool(call: ModelCall, { request, step }: ModelStep, { isUnread = false } = {}): Promise<ChatMessage> {
    const nextStep = this.replayOf(request);
    return this.interceptor.callTool(call, { agent: request.agent, step, nextStep, isUnread });
  }

  /** Lets the guard's third tier repeat a step without the suspect text, or without the task. */
  private replayOf(request: AgentRequest): NextStep | undefined {
    const { replayModel } = this;
    if (!replayModel) return undefined;
    return async ({ without, suspects, signal }) => {
      const rewrite = ({ role, content }: ChatMessage): string => {
        if (without === 'task') return role === 'user' ? NEUTRAL_TASK : content;
        return suspects.reduce((rest, suspect) => rest.replaceAll(suspect, ''), content);
      };
      const messages = request.messages.map((message) => ({ ...message, content: rewrite(message) }));
      return (await replayModel({ ...request, messages, signal })).calls;
    };
  }

  private wasTruncated(request: AgentRequest, { usage, servedBy }: ModelReply): boolean {
    if (!usage.input) return false;
    const { agent, messages } = request;
    const previous = messages.at(-1)?.role === 'tool' ? this.lastPromptSizes.get(agent) : undefined;
    const size = { words: countPromptWords(request), tokens: usage.input, servedBy };
    this.lastPromptSizes.set(agent, size);
    return isTruncated(size, previous);
  }
}
