import { AIMessage, ToolMessage } from '@langchain/core/messages';
import type { ToolCall } from '@langchain/core/messages/tool';
import {
  type Command,
  getConfig,
  isCommand,
  isGraphBubbleUp,
  isParentCommand,
  type LangGraphRunnableConfig,
} from '@langchain/langgraph';
import { HELD_NOTICE } from '../../sessions/index.ts';
import { MantletError, recordOrEmpty } from '../../util/index.ts';
import { type AdapterSettings, GuardedCall, keyOfCall } from '../frameworks/index.ts';
import { assertInternals, internalsOf } from './internals.ts';
import { readMessages, toGuardCall } from './messages.ts';
import { type ReviewAnswer, reviewCalls } from './review.ts';
import { runAsTask } from './run-as-task.ts';
import { callingThread, messagesIn, type Thread, threadOf } from './thread.ts';
import { isHandoff, registerLangChainTools } from './tool-definitions.ts';

export type ToolStepOutput = ToolMessage | Command;

/** `taskConfig` is given if the call runs as a task of its own. */
type Invoke = (call: ToolCall, taskConfig?: LangGraphRunnableConfig) => Promise<ToolStepOutput>;

const stepsByTask = new WeakMap<object, Promise<ToolStep>>();

/** A tool may return its message inside a command, as a hand-off does. */
function resultsIn(output: ToolStepOutput, { id }: ToolCall): ToolMessage[] {
  const messages = isCommand(output) ? [recordOrEmpty(output.update).messages].flat() : [output];
  return messages
    .filter(ToolMessage.isInstance)
    .filter((message) => !isCommand(output) || message.tool_call_id === id);
}

function setContent(message: ToolMessage, content: ToolMessage['content']): void {
  message.content = content;
  Object.assign(message.lc_kwargs, { content, contentBlocks: undefined });
}

/** One task of a graph that runs tools: either all the calls of a reply, or the one that was sent to it. */
export class ToolStep {
  private readonly answers = new Map<string, ReviewAnswer>();

  private constructor(
    private readonly settings: AdapterSettings,
    private readonly thread: Thread,
    private readonly replyId: string | undefined,
    private readonly tools: unknown[],
    /** The calls of this task. If one of them interrupts it, all of them start again. */
    private readonly calls: ToolCall[],
    private readonly canInterrupt: boolean,
  ) {}

  /** The first call of a task has all of its calls checked and reviewed, so that none runs before an interrupt. */
  static open(
    settings: AdapterSettings,
    state: unknown,
    call: ToolCall,
    tools: unknown[],
  ): Promise<ToolStep> {
    const config = getConfig();
    assertInternals(config);
    const task = internalsOf(config).__pregel_scratchpad ?? Object(state);
    const step = stepsByTask.get(task) ?? ToolStep.prepare(settings, state, call, tools);
    stepsByTask.set(task, step);
    return step;
  }

  private static async prepare(settings: AdapterSettings, state: unknown, call: ToolCall, tools: unknown[]) {
    const config = getConfig();
    const { __pregel_scratchpad: task, __pregel_checkpointer: checkpointer } = internalsOf(config);
    const messages = messagesIn(state);
    if (!messages) {
      throw new MantletError(`Mantlet cannot check ${call.name}, because its node was given no messages.`, {
        hint: 'Send the state along with the call: new Send("tools", { ...state, lg_tool_call: call }).',
      });
    }
    const thread = await threadOf(settings, config);
    await registerLangChainTools(thread.conversation, settings, tools);
    await thread.conversation.read(settings, readMessages(messages).history);

    const reply = messages.findLast(AIMessage.isInstance);
    const results = messages.slice(reply ? messages.lastIndexOf(reply) : 0).filter(ToolMessage.isInstance);
    const pending = (reply?.tool_calls ?? []).filter(
      ({ id }) => !results.some((result) => result.tool_call_id === id),
    );
    const isSent = 'lg_tool_call' in recordOrEmpty(task?.currentTaskInput);
    const calls = isSent ? [call] : pending;
    const step = new ToolStep(settings, thread, reply?.id, tools, calls, Boolean(checkpointer));
    const isChecked = (each: ToolCall) => !isHandoff(each, tools);
    // The model chose all of these calls before it saw any of their results.
    for (const each of pending.filter(isChecked)) await step.check(each);
    await step.review(calls.filter(isChecked));
    return step;
  }

  private keyOf(call: ToolCall): string {
    return `${this.replyId} ${keyOfCall(toGuardCall(call))}`;
  }

  private check(call: ToolCall): Promise<GuardedCall> {
    return GuardedCall.check(this.thread.conversation, this.settings, {
      key: this.keyOf(call),
      call: toGuardCall(call),
    });
  }

  private async review(calls: ToolCall[]): Promise<void> {
    const asked: { key: string; guarded: GuardedCall }[] = [];
    for (const call of calls) {
      const guarded = await this.check(call);
      if (guarded.needsPerson && !this.answers.has(this.keyOf(call)))
        asked.push({ key: this.keyOf(call), guarded });
    }
    if (asked.length === 0 || !this.canInterrupt) return;
    const answers = await reviewCalls(
      this.thread,
      asked.map(({ guarded }) => guarded),
    );
    for (const [index, { key, guarded }] of asked.entries()) {
      const answer = answers[index] ?? { type: 'reject' };
      this.answers.set(key, answer);
      if (answer.type !== 'reject')
        await guarded.approve(answer.type === 'edit' ? answer.editedAction.args : undefined);
    }
  }

  /** Runs a call if it may run, and returns its filtered result. */
  run(call: ToolCall, invoke: Invoke): Promise<ToolStepOutput> {
    const run = (taskConfig?: LangGraphRunnableConfig) =>
      isHandoff(call, this.tools)
        ? invoke(call, taskConfig)
        : this.runIfAllowed(call, (checked) => invoke(checked, taskConfig)).finally(() => this.thread.save());
    const position = this.positionOf(call);
    return this.canInterrupt && this.calls.length > 1 && position >= 0 ? runAsTask(position, run) : run();
  }

  /** Middleware may have replaced the call, and some models give calls no id. */
  private positionOf(call: ToolCall): number {
    const position = this.calls.indexOf(call);
    return position >= 0 ? position : this.calls.findIndex(({ id }) => id && id === call.id);
  }

  private async runIfAllowed(call: ToolCall, invoke: Invoke): Promise<ToolStepOutput> {
    const { thread } = this;
    // Other middleware may have changed the call since the task began.
    await this.review([call]);
    const guarded = await this.check(call);
    const answer = this.answers.get(this.keyOf(call));
    if (answer?.type === 'reject')
      return this.hold(call, `${HELD_NOTICE} Why: A person refused it. ${answer.message ?? ''}`.trim());
    const notice = await guarded.start(thread.claimApproval, { hasWaited: this.answers.size > 0 });
    if (notice !== undefined) return this.hold(call, notice);
    // If the process ends during the call, the approval must not be good for another.
    if (answer) await thread.save();

    const args = answer?.type === 'edit' ? answer.editedAction.args : call.args;
    const output = await callingThread
      .run(thread, () => invoke({ ...call, args }))
      .catch((error) => {
        if (isGraphBubbleUp(error) && !isParentCommand(error)) guarded.record.progress = 'paused';
        throw error;
      });
    const note =
      answer?.type === 'edit'
        ? `A person changed this call's arguments to ${JSON.stringify(args)}.`
        : undefined;
    for (const message of resultsIn(output, call)) await this.filter(message, call, note);
    return output;
  }

  private async filter(message: ToolMessage, { name }: ToolCall, note: string | undefined): Promise<void> {
    const { conversation } = this.thread;
    message.name ??= name;
    const { history, filtered } = readMessages([message]);
    await conversation.filterResult(this.settings, history);
    const [{ content } = message] = filtered();
    if (note === undefined) setContent(message, content);
    else
      setContent(
        message,
        typeof content === 'string' ? `${note}\n\n${content}` : [{ type: 'text', text: note }, ...content],
      );
    conversation.skip(readMessages([message]).history);
  }

  private hold({ id = '', name }: ToolCall, content: string): ToolMessage {
    const message = new ToolMessage({ tool_call_id: id, name, content, status: 'error' });
    this.thread.conversation.skip(readMessages([message]).history);
    return message;
  }

  /** For a call that inner middleware changed after its check. Returns a notice if it is held. */
  async holdIfChanged(checked: ToolCall, changed: ToolCall): Promise<string | undefined> {
    if (this.keyOf(checked) === this.keyOf(changed)) return undefined;
    return (await this.check(changed)).start(this.thread.claimApproval);
  }
}
