import { randomUUID } from 'node:crypto';
import { type Decision, type Guard, settingsOf, type ToolCall } from '../../guard/index.ts';
import { HELD_NOTICE } from '../../sessions/index.ts';
import { canonicalJson, createSerialQueue, hashJson, withTimeout } from '../../util/index.ts';
import { CallHeldError } from './call-held-error.ts';
import type { AgentConversation } from './conversation.ts';
import { countAsRead, type OpenConversation } from './history-reader.ts';
import { keyOfCall } from './keyed-history.ts';
import { type AdapterSettings, decideCall } from './options.ts';
import type { CallRecord } from './saved-conversation.ts';

const ALREADY_USED = `${HELD_NOTICE} Why: Its approval was already used, by an earlier attempt that may have succeeded.`;

/** A store has no way to add a key only if it is missing, so this process at least does one at a time. */
const enqueueClaim = createSerialQueue();

/** False if a copy of the same paused run has used this approval, here or in a process that shares the guard's store. */
function claimApproval(guard: Guard, key: string): Promise<boolean> {
  const { approvals, clock, policy, timeout } = settingsOf(guard);
  const claim = async (): Promise<boolean> => {
    const usedUntil = await approvals.take(key);
    await approvals.put(key, clock() + policy.tuning.approvalSeconds * 1000);
    return typeof usedUntil !== 'number';
  };
  return enqueueClaim(() => withTimeout(timeout, claim));
}

/**
 * One call of a conversation, from its check to its start. A framework repeats its steps when a run is resumed, so each
 * decision is kept with the conversation, and is made and counted once.
 */
export class GuardedCall {
  private constructor(
    private readonly conversation: AgentConversation,
    private readonly settings: AdapterSettings,
    readonly record: CallRecord,
  ) {}

  /** Returns the call as it was checked under `key`, or checks it now. With `isNew`, it replaces an earlier one. */
  static check(
    conversation: AgentConversation,
    settings: AdapterSettings,
    { key, call, isNew = false }: { key: string; call: ToolCall; isNew?: boolean },
  ): Promise<GuardedCall> {
    return conversation.use(settings, async ({ session, notes }) => {
      let record = isNew ? undefined : notes.calls[key];
      if (!record) {
        record = { id: randomUUID(), call, decision: await decideCall(session, call, settings) };
        // The latest call comes last.
        delete notes.calls[key];
        notes.calls[key] = record;
        countAsRead(notes, keyOfCall(call));
      }
      return new GuardedCall(conversation, settings, record);
    });
  }

  static findLast(
    conversation: AgentConversation,
    settings: AdapterSettings,
    matches: (call: ToolCall) => boolean,
  ): Promise<GuardedCall | undefined> {
    return conversation.use(settings, ({ notes }) => {
      const record = Object.values(notes.calls).findLast(({ call }) => matches(call));
      return record && new GuardedCall(conversation, settings, record);
    });
  }

  get call(): ToolCall {
    return this.record.call;
  }

  get decision(): Decision {
    return this.record.approval?.decision ?? this.record.decision;
  }

  /** Whether a person is to be asked. It stays true after they have answered. */
  get needsPerson(): boolean {
    return this.record.decision.verdict === 'ask' && this.settings.onAsk === 'request';
  }

  /** Checks the call again with the arguments that a person approved. That lifts an `ask`, and never a `deny`. */
  approve(args: unknown = this.call.args): Promise<void> {
    const { record, settings } = this;
    return this.conversation.use(settings, async ({ session }) => {
      const isRepeated = record.approval && canonicalJson(record.approval.args) === canonicalJson(args);
      if (isRepeated) return;
      const decision = await decideCall(session, { ...this.call, args }, settings, { wasApproved: true });
      record.approval = { args, decision };
    });
  }

  /** Call it just before the tool. Returns what the model is to read instead, if the call must not run. */
  start(): Promise<string | undefined> {
    return this.conversation.use(this.settings, async (conversation) => {
      const notice = await this.objectionToStart(conversation);
      if (notice === undefined) this.record.progress = 'started';
      return notice;
    });
  }

  private async objectionToStart({ guard, session }: OpenConversation): Promise<string | undefined> {
    const { record } = this;
    let { decision } = this;
    if (record.progress === 'started') {
      if (record.approval) return ALREADY_USED;
      // The application repeats a step, so the call really happens again.
      decision = await decideCall(session, this.call, this.settings);
    }
    if (decision.verdict !== 'allow') return new CallHeldError(decision).message;
    if (!record.approval || record.progress === 'paused') return undefined;
    const key = hashJson(['used', record.id]);
    return (await claimApproval(guard, key)) ? undefined : ALREADY_USED;
  }
}
