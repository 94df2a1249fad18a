import {
  type ApprovalScope,
  approvedPartOf,
  argumentOriginsOf,
  type CheckOptions,
  type ContextInput,
  type Decision,
  type FilterResult,
  failureDecision,
  fingerprintOf,
  type Guard,
  type RegisteredTool,
  runtimeOf,
  type Session,
  type SessionEvent,
  type SessionStatus,
  type ToolCall,
  type ToolDefinition,
} from '../guard/index.ts';
import { clock, errorForLog, report } from '../monitoring/index.ts';
import { createRedactor } from '../util/secrets/index.ts';
import {
  type Approval,
  type ApprovalBinding,
  approvalStatus,
  type HeldCall,
  type LiveDecision,
} from './approvals.ts';
import { hasHeldNotice } from './held-notice.ts';
import { type EventJson, eventFromJson, eventToJson } from './journal/event-json.ts';
import type { JournalBuffer } from './journal/journal-store.ts';
import { redactPending } from './journal/journal-writer.ts';
import { redactForReview } from './journal/redact-event.ts';
import type { SharedSession } from './open-sessions.ts';
import {
  callEvent,
  contextEvent,
  copyArguments,
  type RecordedEvent,
  textEvent,
  toolsEvent,
  toRuling,
} from './recorded-events.ts';
import { reportCheck } from './report-check.ts';
import type { SessionHeader } from './session-header.ts';
import type { SessionService } from './session-service.ts';

interface LiveCheckOptions extends Pick<CheckOptions, 'judge' | 'failure'> {
  /** What approvals are bound to, with the current subject last. The default is the session. */
  subjects?: readonly string[];
  /** The call is part of a history, so it is checked and recorded, but no approval is requested. */
  isPast?: boolean;
  /** With `isPast`: whether the call ran, if the history shows that. */
  past?: 'ran' | 'held';
  /** Who approved the call, if its approval has already been used up for this check. */
  approvedBy?: 'approver' | 'application';
  /** Whether a refusal for a subject applies to this call too. By default, it does for `subjects`. */
  refusalApplies?: (subject: string) => boolean;
}

/** What one step did to a session. It is stored, so its field names must stay. */
export interface SessionChange {
  events: SessionEvent[];
  calls: number;
  characters: number;
  keepDays?: number;
  /** The secrets that the redactor has found, which every process must hide. */
  secrets: string[];
  /** The new journal events of a session that is not in the journal yet. Absent once it is. */
  unwritten?: { entry: EventJson; digest?: string }[];
}

const STATE_WAS_LOST = 'the session before this one expired or was lost';
const APPROVED_IN_APPLICATION = 'The application reported that a person approved this call.';

/** A guard session that records what it reads and decides, and takes its approvals from the store. */
export class LiveSession implements SharedSession<SessionChange> {
  readonly id: string;
  /** That of the policy which applied when this copy was made, or at its last `followPolicy`. */
  guard: Guard;
  /** How much text it has read, which is roughly what it costs to keep in memory. */
  characters = 0;
  private session: Session;
  private readonly buffer: JournalBuffer;
  /** A session enters the journal at its first decision or finding, so that plain chat leaves no record. */
  private isInJournal = false;
  private calls = 0;
  /** The agent's last answer that this copy gave to the guard, until the user replies to it. */
  private openAnswer: string | undefined;
  /** The subject under which each call was first held, by the call's digest. */
  private readonly firstHeldUnder = new Map<string, string | undefined>();
  /** How many items of each list the other processes already have. */
  private shared: { events: number; secrets: number; pending: number };

  constructor(
    private readonly service: SessionService,
    header: SessionHeader,
  ) {
    const { id, task, workspace, startedAt } = header;
    this.id = id;
    this.guard = service.guard;
    this.session = this.guard.session({ id, task, workspace });
    this.buffer = {
      session: { ...header, mode: this.guard.mode, activeAt: startedAt, keepDays: service.keepDays },
      redactor: createRedactor(service.digest),
      pending: [],
    };
    this.shared = this.lengths();
  }

  get status(): SessionStatus {
    return this.session.status;
  }

  /** Goes on under the policy that applies now. Call it only between steps. */
  followPolicy(): void {
    if (this.guard === this.service.guard) return;
    const { events } = runtimeOf(this.session).state;
    this.guard = this.service.guard;
    this.session = this.guard.session({ id: this.id });
    this.buffer.session.mode = this.guard.mode;
    for (const event of events) runtimeOf(this.session).record(event);
  }

  /** Sets a workspace that becomes known, or changes, after the session has started. */
  setWorkspace(folder: string): void {
    if (folder === this.buffer.session.workspace) return;
    runtimeOf(this.session).record({ type: 'workspace', folder });
    this.buffer.session.workspace = folder;
  }

  /** Sets the folder that the agent's shell is in, where its client knows that better than the guard. */
  setCurrentFolder(folder: string): void {
    const { state, record } = runtimeOf(this.session);
    const { workspace } = state.history;
    const known = [workspace.currentFolder(), workspace.currentFolder(true)];
    if (known.some((current) => current !== workspace.resolve(folder))) record({ type: 'cwd', folder });
  }

  /** Whether the guard knows a tool by exactly this definition. */
  hasTool(definition: ToolDefinition, { isChanged }: { isChanged: boolean }): boolean {
    const { state, settings } = runtimeOf(this.session);
    const known = state.tools.get(definition.name);
    return (
      known?.isChanged === isChanged && known.signature === fingerprintOf(settings, definition).signature
    );
  }

  async registerTools(tools: ToolDefinition[], options?: { accept?: boolean }): Promise<RegisteredTool[]> {
    const startedAt = clock();
    const registered = await this.session.registerTools(tools, options);
    const findings = registered.flatMap((tool) => tool.findings);
    this.reportInspection(
      'tool-definitions',
      startedAt,
      findings.some(({ severity }) => severity !== 'low'),
    );
    this.record(toolsEvent(tools, registered));
    return registered;
  }

  async filterContext<Content>(input: ContextInput<Content>): Promise<FilterResult<Content>> {
    const startedAt = clock();
    const result = await this.session.filterContext(input);
    this.reportInspection(input.source, startedAt, result.flagged);
    if (input.source === 'user') this.openAnswer = undefined;
    const event = contextEvent(input, result);
    this.characters += (event.original ?? event.content).length;
    this.isInJournal ||= result.flagged;
    this.record(event);
    return result;
  }

  /** Never rejects. If the approval request cannot be stored, the call stays held without one. */
  async checkAction(input: ToolCall, options: LiveCheckOptions = {}): Promise<LiveDecision> {
    const startedAt = clock();
    const { subjects = [this.id], isPast } = options;
    const call = { ...input, id: input.id ?? `call_${this.calls}` };
    this.calls++;
    const levelBefore = this.status.degradation;
    const json = approvedPartOf(call);
    const binding = { digest: json ? this.service.digest(json) : '', subjects, openSessionId: this.openId };
    const { decision, refusal, scope } = await this.decide(call, binding, options);

    const copy = { tool: String(call.tool), args: copyArguments(call.args) };
    const isHeld = !isPast && (decision.shadowVerdict ?? decision.verdict) !== 'allow';
    const reviewed = isHeld
      ? { ...decision, origins: argumentOriginsOf(runtimeOf(this.session), call) }
      : decision;
    let approval: Approval | undefined;
    if (decision.verdict === 'ask' && !isPast && json)
      approval = await this.requestApproval({ ...copy, decision: reviewed }, { ...binding, scope }, refusal);
    this.isInJournal ||= !isPast;
    const ruling = toRuling(reviewed, levelBefore, this.status.degradation);
    const event = {
      ...callEvent({ id: call.id, ...copy }, ruling),
      approval_id: approval?.id,
      past: isPast || undefined,
    };
    this.record(event, isHeld ? this.digestOfHold(copy.tool, binding) : undefined);
    const live = approval ? { ...decision, approval: approvalStatus(approval) } : decision;
    if (!isPast)
      reportCheck(this.session, live, { channel: this.buffer.session.channel, tool: copy.tool, startedAt });
    return live;
  }

  /** Checks a held call that the application says was approved. Rejects unless this check is the one that uses the approval. */
  async checkApprovedAction(call: ToolCall, approvalId: string): Promise<LiveDecision> {
    const digest = this.service.digest(approvedPartOf(call) ?? '');
    const hasApprover = await this.service.approvals.spendAnswered(this.id, approvalId, digest);
    return this.checkAction(call, { approvedBy: hasApprover ? 'approver' : 'application' });
  }

  /** Records that a held call has run, because a person agreed in their client's own dialog. */
  async recordApprovedCall(call: ToolCall, approvalId: string): Promise<void> {
    await this.service.approvals.markUsed(approvalId);
    // They may have approved it with a command too, while the dialog was open.
    await this.spendApproval(call);
    await this.checkAction(call, { isPast: true });
  }

  /** Uses up any approval for a call that runs without needing it, so that it cannot let a second one through. */
  async spendApproval(call: ToolCall, subjects: readonly string[] = [this.id]): Promise<void> {
    await this.service.approvals.spend(
      this.service.digest(approvedPartOf(call) ?? ''),
      subjects,
      this.openId,
    );
  }

  async checkOutput<Content>(answer: Content, { isPart = false } = {}): Promise<FilterResult<Content>> {
    const startedAt = clock();
    const result = await this.session.checkOutput(answer, { isPart: true });
    // A stream has too many parts to report each.
    if (!isPart || result.flagged) this.reportInspection('answer', startedAt, result.flagged);
    if (!isPart && typeof result.content === 'string') await this.recordAnswer(result.content);
    return result;
  }

  recordReasoning(text: string): Promise<void> {
    return this.session.recordReasoning(text);
  }

  /** With a `digest`, any process can later tell that this answer was given. */
  async recordAnswer(text: string, digest?: string): Promise<void> {
    // A request's history repeats the answer that the last reply gave.
    if (digest === undefined && text.trim() === this.openAnswer) return;
    this.openAnswer = text.trim();
    this.characters += text.length;
    this.isInJournal ||= digest !== undefined;
    this.record(textEvent('answer', text), digest);
    await this.session.recordAnswer(hasHeldNotice(text) ? '' : text);
  }

  /** Records that the model was given content that the guard never saw. `reason` completes "because …". */
  async recordUnseen(reason: string): Promise<void> {
    await this.session.recordUnseen(reason);
    this.recordUnguarded(`content that was not inspected, because ${reason}`);
  }

  recordLostState(): Promise<void> {
    this.record({ event: 'unguarded', what: `earlier content, because ${STATE_WAS_LOST}` });
    return this.session.recordUnseen(STATE_WAS_LOST);
  }

  recordUnguarded(what: string): void {
    this.isInJournal = true;
    this.record({ event: 'unguarded', what });
  }

  /** Stores the pending events, so that a kill loses none and the next step's events cannot come first. */
  async writeEvents(): Promise<void> {
    if (this.isInJournal && this.buffer.pending.length > 0) await this.service.writeJournal();
  }

  async takeChange(): Promise<SessionChange | undefined> {
    await this.writeEvents();
    const { buffer, shared, calls, characters } = this;
    // If the write is delayed, the change must still carry the secrets of its events.
    if (this.isInJournal) redactPending(buffer);
    const events = runtimeOf(this.session).state.events.slice(shared.events);
    const secrets = buffer.redactor.secrets.slice(shared.secrets);
    const unwritten = this.isInJournal
      ? undefined
      : buffer.pending
          .slice(shared.pending)
          .map(({ event, digest }) => ({ entry: eventToJson(event), digest }));
    this.shared = this.lengths();
    const hasChanged = events.length + secrets.length > 0 || (unwritten?.length ?? shared.pending) > 0;
    if (!hasChanged) return undefined;
    return { events, calls, characters, keepDays: buffer.session.keepDays, secrets, unwritten };
  }

  applyChange({ events, calls, characters, keepDays, secrets, unwritten }: SessionChange): void {
    const { session, redactor, pending } = this.buffer;
    for (const event of events) {
      runtimeOf(this.session).record(event);
      if (event.type === 'workspace') session.workspace = event.folder;
    }
    if (keepDays !== undefined) session.keepDays = Math.max(keepDays, session.keepDays ?? 0);
    Object.assign(this, { calls, characters, openAnswer: undefined });
    redactor.learn(secrets);
    if (!this.isInJournal) {
      for (const { entry, digest } of unwritten ?? []) pending.push({ event: eventFromJson(entry), digest });
      // Another process has put the session in the journal, with these events.
      if (!unwritten) pending.length = 0;
      this.isInJournal = !unwritten;
    }
    this.shared = this.lengths();
  }

  /** Its id among the open sessions. A gateway's unnamed conversation is not one of them. */
  private get openId(): string | undefined {
    const { channel, name } = this.buffer.session;
    return channel === 'gateway' && name === undefined ? undefined : this.id;
  }

  /** The same each time that one conversation tries one call, so that a webhook announces it once. */
  private digestOfHold(tool: string, { digest, subjects }: ApprovalBinding): string {
    // An unnamed conversation has a new subject after each message, and a new session after each retried request.
    const subject = this.openId ?? this.firstHeldUnder.get(digest) ?? subjects.at(-1);
    if (!this.openId) this.firstHeldUnder.set(digest, subject);
    return this.service.digest(`held ${subject} ${tool} ${digest}`);
  }

  private lengths(): LiveSession['shared'] {
    const { events } = runtimeOf(this.session).state;
    const { redactor, pending } = this.buffer;
    return { events: events.length, secrets: redactor.secrets.length, pending: pending.length };
  }

  /** A person's refusal holds even if the guard would now allow the call, as it may once the session has changed. */
  private async decide(
    call: ToolCall,
    binding: ApprovalBinding,
    { isPast, past: outcome, approvedBy, judge, failure, refusalApplies }: LiveCheckOptions,
  ): Promise<{ decision: Decision; refusal?: Approval; scope?: ApprovalScope }> {
    const { digest, subjects } = binding;
    const { approvals } = this.service;
    const isSubject = (subject: string): boolean => subjects.includes(subject);
    let refusal: Approval | undefined;
    try {
      if (!isPast && this.guard.mode !== 'shadow')
        [refusal] = await approvals.find(digest, refusalApplies ?? isSubject, 'refused');
    } catch (error) {
      return { decision: { ...failureDecision(error), policyDigest: this.guard.policyDigest } };
    }
    if (refusal?.kind === 'call') {
      const now = await this.session.checkAction(call, { past: 'held' });
      const { origins: _origins, ...refused } = refusal.decision;
      const decision = now.verdict === 'allow' ? ({ ...now, ...refused } as Decision) : now;
      return { decision, refusal };
    }
    let scope: ApprovalScope | undefined;
    const isApproved = async (_call: ToolCall, { operations, rules }: ApprovalScope): Promise<boolean> => {
      scope = { operations: this.service.digest(operations), rules };
      if (approvedBy || (await approvals.coversForSession({ ...binding, scope }))) return true;
      return isPast
        ? (await approvals.find(digest, isSubject, 'used')).length > 0
        : approvals.spend(digest, subjects, binding.openSessionId);
    };
    const past = isPast ? (outcome ?? 'unknown') : undefined;
    const decision = await this.session.checkAction(call, { judge, past, failure, isApproved });
    const isOnItsWord = approvedBy === 'application' && decision.rule === 'approved';
    return { decision: isOnItsWord ? { ...decision, reason: APPROVED_IN_APPLICATION } : decision, scope };
  }

  private async requestApproval(
    call: Pick<HeldCall, 'tool' | 'args' | 'decision'>,
    binding: ApprovalBinding,
    refusal: Approval | undefined,
  ): Promise<Approval | undefined> {
    const { approvals } = this.service;
    const { id: sessionId, channel } = this.buffer.session;
    const lifetime = runtimeOf(this.session).settings.policy.tuning.approvalSeconds * 1000;
    try {
      // The call may contain a secret that only a pending event has revealed.
      redactPending(this.buffer);
      const request = redactForReview(this.buffer.redactor, { kind: 'call', sessionId, channel, ...call });
      return await (refusal
        ? approvals.carryOver(refusal, request, binding)
        : approvals.request(request, binding, lifetime));
    } catch (error) {
      this.service.log(`The approval request for a held call could not be stored: ${errorForLog(error)}`);
      return refusal;
    }
  }

  private reportInspection(source: string, startedAt: number, isFlagged: boolean): void {
    report({ type: 'inspection', channel: this.buffer.session.channel, source, startedAt, isFlagged });
  }

  private record(event: RecordedEvent, digest?: string): void {
    const now = Date.now();
    this.buffer.session.activeAt = now;
    this.buffer.pending.push({ event: { t: now / 1000, ...event }, digest });
    if (this.isInJournal) this.service.journal.schedule(this.buffer);
  }
}
