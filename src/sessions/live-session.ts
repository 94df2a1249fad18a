import {
  type CheckOptions,
  type ContextInput,
  type Decision,
  type FilterResult,
  failed,
  fingerprintOf,
  type RegisteredTool,
  readCall,
  runtimeOf,
  type Session,
  type SessionEvent,
  type SessionStatus,
  type ToolCall,
  type ToolDefinition,
} from '../guard/index.ts';
import { canonicalJson, lineOf } from '../util/index.ts';
import { createRedactor } from '../util/secrets/index.ts';
import { contentEntry, storable } from './recorded-events.ts';
import { hasHeldNotice } from './held-notice.ts';
import { type Page, redactUnwritten } from './journal/journal-writer.ts';
import type { Replica } from './open-sessions.ts';
import type { Approval, Entry, SessionHeading } from './records.ts';
import { redactForReview } from './journal/redact-event.ts';
import { degradationBetween } from './ruling.ts';
import type { SessionService } from './session-service.ts';

/** A decision, with the question that an `ask` has put to a person. */
export type LiveDecision = Decision & { approval?: Pick<Approval, 'id' | 'state' | 'expiresAt'> };

export interface LiveCheckOptions extends Pick<CheckOptions, 'judge'> {
  /** What approvals are bound to, with the current one last. The default is the session. */
  subjects?: readonly string[];
  /** The call is in a history: it is traced and recorded, and no question is put. */
  isPast?: boolean;
  /** Whether a refusal for that subject stands for this call too. The default is one of `subjects`. */
  refusedIn?: (subject: string) => boolean;
}

/** What one step did to a session. */
export interface SessionChange {
  events: SessionEvent[];
  calls: number;
  characters: number;
  keepDays?: number;
  /** Those that the redactor has met, which it must hide on every server. */
  secrets: string[];
  /** The new entries of a session that is not yet stored. Absent once it is. */
  unwritten?: Page['unwritten'];
}

const STATE_WAS_LOST = 'the session before this one expired or was lost';

/** A guard's session that records what it reads and decides, and whose approvals come from other processes. */
export class LiveSession implements Replica<SessionChange> {
  readonly id: string;
  /** How much it has read, which is about what it costs to keep. */
  characters = 0;
  private readonly session: Session;
  private readonly page: Page;
  /** A session is stored from its first decision or finding on, so that plain chat leaves no record. */
  private isStored = false;
  private calls = 0;
  /** What this copy last gave the guard as the agent's answer, while the user has not replied to it. */
  private openAnswer: string | undefined;
  /** How much of each list the other servers know. */
  private shared: { events: number; secrets: number; unwritten: number };

  constructor(
    private readonly service: SessionService,
    heading: SessionHeading,
  ) {
    this.id = heading.id;
    this.session = service.guard.session({
      id: heading.id,
      task: heading.task,
      workspace: heading.workspace,
    });
    this.page = {
      session: {
        ...heading,
        mode: service.guard.mode,
        activeAt: heading.startedAt,
        keepDays: service.keepDays,
      },
      redactor: createRedactor((secret) => service.digest(secret)),
      unwritten: [],
    };
    this.shared = this.lengths();
  }

  get status(): SessionStatus {
    return this.session.status;
  }

  /** For a folder that becomes known, or changes, after the session's start. */
  setWorkspace(folder: string): void {
    if (folder === this.page.session.workspace) return;
    runtimeOf(this.session).record({ type: 'workspace', folder });
    this.page.session.workspace = folder;
  }

  /** Whether the guard knows a tool by this very definition. */
  hasTool(definition: ToolDefinition, { isChanged }: { isChanged: boolean }): boolean {
    const { state, settings } = runtimeOf(this.session);
    const known = state.tools.get(definition.name);
    return (
      known?.isChanged === isChanged && known.signature === fingerprintOf(settings, definition).signature
    );
  }

  async registerTools(tools: ToolDefinition[], options?: { accept?: boolean }): Promise<RegisteredTool[]> {
    const registered = await this.session.registerTools(tools, options);
    const findings = registered.flatMap(({ name, findings }) =>
      findings.length > 0 ? { tool: name, findings } : [],
    );
    this.record({ type: 'tools', at: Date.now(), tools, findings });
    return registered;
  }

  async filterContext<Content>(input: ContextInput<Content>): Promise<FilterResult<Content>> {
    const result = await this.session.filterContext(input);
    if (input.source === 'user') this.openAnswer = undefined;
    const entry = contentEntry(input, result);
    this.characters += entry.text.length;
    this.isStored ||= result.flagged;
    this.record(entry);
    return result;
  }

  /** Never rejects. If the question cannot be stored, the call stays held with none. */
  async checkAction(input: ToolCall, options: LiveCheckOptions = {}): Promise<LiveDecision> {
    const { subjects = [this.id], isPast } = options;
    const call = { ...input, id: input.id ?? `call_${this.calls}` };
    this.calls++;
    const level = this.status.degradation;
    const read = readCall(call);
    const digest =
      'call' in read
        ? this.service.digest(canonicalJson({ tool: read.call.tool, args: read.call.args }))
        : '';
    const { decision, refusal } = await this.decide(call, digest, { ...options, subjects });

    const degradation = degradationBetween(level, this.status.degradation);
    const judged = { tool: String(call.tool), args: storable(call.args), decision };
    const isAsked = decision.verdict === 'ask' && !isPast && digest !== '';
    const approval = isAsked ? (refusal ?? (await this.ask(judged, digest, subjects))) : undefined;
    this.isStored ||= !isPast;
    this.record({
      type: 'call',
      at: Date.now(),
      id: call.id,
      ...judged,
      approvalId: approval?.id,
      isPast,
      degradation,
    });
    return approval ? { ...decision, approval } : decision;
  }

  async checkOutput<Content>(answer: Content, { isPart = false } = {}): Promise<FilterResult<Content>> {
    const result = await this.session.checkOutput(answer, { isPart: true });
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
    this.isStored ||= digest !== undefined;
    this.record({ type: 'answer', at: Date.now(), text }, digest);
    await this.session.recordAnswer(hasHeldNotice(text) ? '' : text);
  }

  /** The model was given content that the guard never saw. `reason` completes "because". */
  async recordUnseen(reason: string): Promise<void> {
    await this.session.recordUnseen(reason);
    this.recordUnguarded(`content that was not inspected, because ${reason}`);
  }

  /** An earlier session under its name was tainted, and the model may still have what that one read. */
  recordLostState(): Promise<void> {
    this.record({ type: 'unguarded', at: Date.now(), what: `earlier content, because ${STATE_WAS_LOST}` });
    return this.session.recordUnseen(STATE_WAS_LOST);
  }

  recordUnguarded(what: string): void {
    this.isStored = true;
    this.record({ type: 'unguarded', at: Date.now(), what });
  }

  /** So that a kill loses no entry, and those of the next step, in another process, do not come first. */
  async writeEntries(): Promise<void> {
    if (this.isStored && this.page.unwritten.length > 0) await this.service.writeJournal();
  }

  async takeChange(): Promise<SessionChange | undefined> {
    await this.writeEntries();
    // If the write is late, the change must still have the secrets of its entries.
    if (this.isStored) redactUnwritten(this.page);
    const { shared, calls, characters } = this;
    const events = runtimeOf(this.session).state.events.slice(shared.events);
    const secrets = this.page.redactor.secrets.slice(shared.secrets);
    const unwritten = this.isStored ? undefined : this.page.unwritten.slice(shared.unwritten);
    this.shared = this.lengths();
    const hasChanged = events.length + secrets.length > 0 || (unwritten?.length ?? shared.unwritten) > 0;
    return hasChanged
      ? { events, calls, characters, keepDays: this.page.session.keepDays, secrets, unwritten }
      : undefined;
  }

  absorb({ events, calls, characters, keepDays, secrets, unwritten }: SessionChange): void {
    const { page } = this;
    for (const event of events) {
      runtimeOf(this.session).record(event);
      if (event.type === 'workspace') page.session.workspace = event.folder;
    }
    if (keepDays !== undefined) page.session.keepDays = Math.max(keepDays, page.session.keepDays ?? 0);
    Object.assign(this, { calls, characters });
    this.openAnswer = undefined;
    page.redactor.learn(secrets);
    if (!this.isStored) page.unwritten = unwritten ? page.unwritten.concat(unwritten) : [];
    this.isStored ||= !unwritten;
    this.shared = this.lengths();
  }

  private lengths(): LiveSession['shared'] {
    const { events } = runtimeOf(this.session).state;
    return {
      events: events.length,
      secrets: this.page.redactor.secrets.length,
      unwritten: this.page.unwritten.length,
    };
  }

  /** A person's refusal stands whatever the guard would now say, as it may once the session has changed. */
  private async decide(
    call: ToolCall,
    digest: string,
    {
      subjects,
      isPast,
      judge,
      refusedIn = (subject) => subjects.includes(subject),
    }: LiveCheckOptions & { subjects: readonly string[] },
  ): Promise<{ decision: Decision; refusal?: LiveDecision['approval'] }> {
    const { service, session } = this;
    let refused: Approval | undefined;
    try {
      if (!isPast && service.guard.mode !== 'shadow') refused = await service.refusalOf(digest, refusedIn);
    } catch (error) {
      return { decision: failed(error) };
    }
    if (refused?.kind === 'call') {
      const now = await session.checkAction(call, { past: 'held' });
      const { id, state, expiresAt, decision: then } = refused;
      return {
        decision: now.verdict === 'allow' ? { ...now, ...then } : now,
        refusal: { id, state, expiresAt },
      };
    }
    const isApproved = async (): Promise<boolean> =>
      isPast
        ? (await service.approvalsFor(digest, subjects)).some(({ state }) => state === 'used')
        : service.spend(digest, subjects);
    return {
      decision: await session.checkAction(call, { judge, past: isPast ? 'unknown' : undefined, isApproved }),
    };
  }

  private async ask(
    judged: { tool: string; args: unknown; decision: Decision },
    digest: string,
    subjects: readonly string[],
  ): Promise<LiveDecision['approval']> {
    const { session, redactor } = this.page;
    try {
      // The call may hold a secret that only an entry not yet stored has named.
      redactUnwritten(this.page);
      const about = { kind: 'call', sessionId: session.id, channel: session.channel } as const;
      const { id, state, expiresAt } = await this.service.ask(
        { ...about, ...redactForReview(redactor, judged) },
        digest,
        subjects,
      );
      return { id, state, expiresAt };
    } catch (error) {
      this.service.log(`A held call could not be put up for approval: ${lineOf(error)}`);
      return undefined;
    }
  }

  private record(entry: Entry, digest?: string): void {
    this.page.session.activeAt = entry.at;
    this.page.unwritten.push({ entry, digest });
    if (this.isStored) this.service.journal.schedule(this.page);
  }
}
