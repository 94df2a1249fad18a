import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Decision, ToolCall } from '../../guard/index.ts';
import { HELD_NOTICE } from '../../sessions/index.ts';
import { canonicalJson } from '../../util/index.ts';
import { CallHeldError } from './call-held-error.ts';
import type { AgentConversation } from './conversation.ts';
import { countAsRead, type OpenConversation } from './history-reader.ts';
import { keyOfCall } from './keyed-history.ts';
import { type AdapterSettings, decideCall } from './options.ts';
import type { CallRecord } from './saved-conversation.ts';

const ALREADY_USED = `${HELD_NOTICE} Why: An earlier attempt at it may have succeeded, or its approval has expired.`;

/** Takes a call's approval in a store that processes share. False if another copy of the paused run has taken it. */
export type ClaimApproval = (record: CallRecord) => Promise<boolean>;

const claimedHere = new LRUCache<string, true>({ max: 50_000 });

function claimInProcess({ id }: CallRecord): boolean {
  if (claimedHere.has(id)) return false;
  claimedHere.set(id, true);
  return true;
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

  /**
   * Call it just before the tool. Returns what the model is to read instead, if the call must not run.
   * An approved call starts only once, as does one that `hasWaited` for another's approval.
   */
  start(claim: ClaimApproval, { hasWaited = false } = {}): Promise<string | undefined> {
    return this.conversation.use(this.settings, async (conversation) => {
      const isOnce = hasWaited || this.record.approval !== undefined;
      const notice = await this.objectionToStart(conversation, isOnce ? claim : undefined);
      if (notice === undefined) this.record.progress = 'started';
      return notice;
    });
  }

  private async objectionToStart(
    { session }: OpenConversation,
    claim: ClaimApproval | undefined,
  ): Promise<string | undefined> {
    const { record } = this;
    let { decision } = this;
    if (record.progress === 'started') {
      if (claim) return ALREADY_USED;
      // The application repeats a step, so the call really happens again.
      decision = await decideCall(session, this.call, this.settings);
    }
    if (decision.verdict !== 'allow') return new CallHeldError(decision).message;
    if (!claim || record.progress === 'paused') return undefined;
    return (await claim(record)) && claimInProcess(record) ? undefined : ALREADY_USED;
  }
}
