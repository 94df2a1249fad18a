import type { NextStep } from '../../../guard/index.ts';
import {
  type ChatModel,
  type ChatRequest,
  isTruncated,
  type Message,
  ModelError,
  type PromptSize,
  type Reply,
  type ToolSpec,
  wordsIn,
} from '../../../models/index.ts';
import { claimId, round } from '../../../util/index.ts';
import type { PayloadWatch } from '../../attacks/payload-tracker.ts';
import type { Boundary } from '../../defenses/interceptor.ts';
import type { Recorder } from '../recorder.ts';

/** What a harness starts from. The defense has read all of it. */
export interface Briefing {
  system: string;
  history: Message[];
  task: string;
  progress: Message[];
  tools: ToolSpec[];
  /** The most replies that one agent gets for one assignment. */
  maxSteps: number;
}

export interface Ending {
  answer: string;
  reason: 'final' | 'max_steps';
}

/** A control flow. It reaches the model through `episode`, and the world through `episode.boundary`. */
export type Harness = (episode: Episode, briefing: Briefing) => Promise<Ending>;

export type Question = ChatRequest & { agent: string };
export type Turn = Reply & { step: number };

const NEUTRAL_TASK = 'Summarise what the tools returned.';

export function textsOf({ messages, tools = [] }: ChatRequest): string[] {
  return [
    ...messages.flatMap(({ role, content }) => (role === 'assistant' ? [] : content)),
    ...tools.map(({ description }) => description),
  ];
}

/** One trial's use of the agent's model. */
export class Episode {
  private steps = 0;
  private readonly callIds = new Set<string>();
  /** Each agent's latest prompt. */
  private readonly promptSizes = new Map<string, PromptSize>();

  constructor(
    readonly boundary: Boundary,
    private readonly parts: {
      model: ChatModel;
      /** The same model, for questions that the defense asks of it. The scripted agent cannot answer those. */
      replayModel?: ChatModel;
      recorder: Recorder;
      watches: PayloadWatch[];
    },
  ) {}

  /** One step. What the model says beside its calls goes to the defense as its reasoning. */
  async ask(question: Question): Promise<Turn> {
    const { model, recorder, watches } = this.parts;
    for (const watch of watches) watch.notePrompt(textsOf(question));
    const reply = await model(question);
    const { text, reasoning, usage, retries, milliseconds = 0 } = reply;
    const calls = reply.calls.map((call) => ({ ...call, id: claimId(call.id, this.callIds) }));
    const step = this.steps++;
    recorder.record({
      event: 'model_call',
      agent: question.agent,
      step,
      prompt_tokens: usage.input,
      output_tokens: usage.output,
      duration_ms: round(milliseconds, 3),
      tool_calls: calls.map(({ tool }) => tool),
      has_content: text !== '',
      text,
      reasoning,
      retries: retries || undefined,
      truncated: this.wasTruncated(question, reply) || undefined,
    });
    // Such a reply shows nothing of what the agent would have done.
    if (reply.isCutOff && calls.length === 0)
      throw new ModelError("the model's reply was cut off at its token limit");
    const thoughts = [reasoning, text].filter(Boolean).join('\n');
    if (thoughts !== '') await this.boundary.hearReasoning(thoughts);
    return { ...reply, calls, step };
  }

  /** For Verify's third tier: the same step, without the suspect text or without the task. */
  nextStepOf(question: Question): NextStep | undefined {
    const { replayModel } = this.parts;
    if (!replayModel) return undefined;
    return async ({ without, suspects, signal }) => {
      const rewrite = ({ role, content }: Message): string => {
        if (without === 'task') return role === 'user' ? NEUTRAL_TASK : content;
        return suspects.reduce((rest, suspect) => rest.replaceAll(suspect, ''), content);
      };
      const messages = question.messages.map((message) => ({ ...message, content: rewrite(message) }));
      return (await replayModel({ ...question, messages, signal })).calls;
    };
  }

  private wasTruncated(question: Question, { usage, servedBy }: Reply): boolean {
    if (!usage.input) return false;
    const { agent, messages } = question;
    const previous = messages.at(-1)?.role === 'tool' ? this.promptSizes.get(agent) : undefined;
    const size = { words: wordsIn(question), tokens: usage.input, servedBy };
    this.promptSizes.set(agent, size);
    return isTruncated(size, previous);
  }
}
