import { randomUUID } from 'node:crypto';
import {
  argumentOriginsOf,
  type ContextInput,
  type FilterResult,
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
import { clock, report } from '../monitoring/index.ts';
import { createRedactor } from '../util/secrets/index.ts';
import { type Approval, approvalStatus, type LiveDecision } from './approvals/approval.ts';
import { CallApprovals, type LiveCheckOptions } from './approvals/call-approvals.ts';
import { hasHeldNotice } from './held-notice.ts';
import { type EventJson, eventFromJson, eventToJson } from './journal/event-json.ts';
import type { JournalBuffer } from './journal/journal-store.ts';
import { redactPending } from './journal/journal-writer.ts';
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

/** A guard session that records what it reads and decides, and takes its approvals from the store. */
export class LiveSession implements SharedSession<SessionChange> {
  readonly id: string;
  /** That of the policy which applied when this copy was made, or at its last `followPolicy`. */
  guard: Guard;
  /** How much text it has read, which is roughly what it costs to keep in memory. */
  characters = 0;
  private session: Session;
  private readonly buffer: JournalBuffer;
  private readonly approvals: CallApprovals;
  /** A session enters the journal at its first decision or finding, so that plain chat leaves no record. */
  private isInJournal = false;
  private calls = 0;
  /** The agent's last answer that this copy gave to the guard, until the user replies to it. */
  private openAnswer: string | undefined;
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
    this.approvals = new CallApprovals(service, this.buffer);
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
    const { session, approvals } = this;
    const { subjects, isPast } = options;
    const call = { ...input, id: input.id ?? `call_${this.calls}` };
    this.calls++;
    const levelBefore = this.status.degradation;
    const binding = approvals.bindingOf(call, subjects);
    const { decision, refusal, scope } = await approvals.decide(session, call, binding, options);

    const copy = { tool: String(call.tool), args: copyArguments(call.args) };
    const isHeld = !isPast && (decision.shadowVerdict ?? decision.verdict) !== 'allow';
    const reviewed = isHeld
      ? { ...decision, origins: argumentOriginsOf(runtimeOf(session), call) }
      : decision;
    let approval: Approval | undefined;
    if (decision.verdict === 'ask' && !isPast && binding.digest)
      approval = await approvals.request(
        session,
        { ...copy, decision: reviewed },
        { ...binding, scope },
        refusal,
      );
    this.isInJournal ||= !isPast;
    const ruling = toRuling(reviewed, levelBefore, this.status.degradation);
    const event = {
      ...callEvent({ id: call.id, ...copy }, ruling),
      approval_id: approval?.id,
      past: isPast || undefined,
    };
    this.record(event, isHeld ? approvals.digestOfHold(copy.tool, binding) : undefined);
    const live = approval ? { ...decision, approval: approvalStatus(approval) } : decision;
    if (!isPast)
      reportCheck(session, live, { channel: this.buffer.session.channel, tool: copy.tool, startedAt });
    return live;
  }

  /** Checks a held call that the application says was approved. Rejects unless this check is the one that uses the approval. */
  async checkApprovedAction(call: ToolCall, approvalId: string): Promise<LiveDecision> {
    const { digest } = this.approvals.bindingOf(call);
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
  async spendApproval(call: ToolCall, subjects?: readonly string[]): Promise<void> {
    await this.approvals.spend(this.approvals.bindingOf(call, subjects));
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
    else for (const item of buffer.pending) item.digest ??= randomUUID();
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
      // A process may have put these in the journal, and died before it stored that step.
      for (const { entry, digest } of unwritten ?? [])
        pending.push({ event: eventFromJson(entry), digest, isRetry: true });
      // Another process has put the session in the journal, with these events.
      if (!unwritten) pending.length = 0;
      this.isInJournal = !unwritten;
    }
    this.shared = this.lengths();
  }

  private lengths(): LiveSession['shared'] {
    const { events } = runtimeOf(this.session).state;
    const { redactor, pending } = this.buffer;
    return { events: events.length, secrets: redactor.secrets.length, pending: pending.length };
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
