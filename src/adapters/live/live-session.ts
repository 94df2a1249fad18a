import { randomUUID } from 'node:crypto';
import { messageOf } from '../../core/errors.ts';
import { canonicalJson } from '../../core/json.ts';
import type { RegisteredTool } from '../../guard/session/register-tools.ts';
import type { Session, SessionStatus } from '../../guard/session/session.ts';
import type { ContextInput, Decision, FilterResult, ToolCall, ToolDefinition } from '../../guard/types.ts';
import { degradationBetween } from '../ruling.ts';
import type { Desk } from './desk.ts';
import { contentEntry, storable } from './entries.ts';
import type { Page } from './journal.ts';
import type { Approval, Entry, SessionRecord } from './records.ts';
import { createRedactor } from './redact.ts';
import { redactCall } from './redact-entry.ts';

/** A decision, with the question that an `ask` has put to a person. */
export type Ruling = Decision & { approval?: Pick<Approval, 'id' | 'state' | 'expiresAt'> };

export interface RulingOptions {
  /** What approvals are bound to, with the current one last. The default is the session. */
  subjects?: readonly string[];
  /** The call is in a history: it is traced and recorded, and no question is put. */
  isPast?: boolean;
}

/** A guard's session that records what it reads and decides, and whose approvals come from other processes. */
export class LiveSession {
  readonly id = randomUUID();
  /** How much it has read, which is about what it costs to keep. */
  characters = 0;
  private readonly session: Session;
  private readonly page: Page;
  /** A session is stored from its first decision or finding on, so that plain chat leaves no record. */
  private isStored = false;
  private calls = 0;

  constructor(
    private readonly desk: Desk,
    {
      channel,
      name,
      task = 'seen',
    }: Pick<SessionRecord, 'channel' | 'name'> & Partial<Pick<SessionRecord, 'task'>>,
  ) {
    const { id } = this;
    const now = Date.now();
    this.session = desk.guard.session({ id, task });
    this.page = {
      session: { id, channel, name, mode: desk.guard.mode, task, startedAt: now, activeAt: now },
      redactor: createRedactor((secret) => desk.digest(secret)),
      unwritten: [],
    };
  }

  get status(): SessionStatus {
    return this.session.status;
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
    const entry = contentEntry(input, result);
    this.characters += entry.text.length;
    this.isStored ||= result.flagged;
    this.record(entry);
    return result;
  }

  /** Never rejects. If the question cannot be stored, the call stays held with none. */
  async checkAction(input: ToolCall, { subjects = [this.id], isPast }: RulingOptions = {}): Promise<Ruling> {
    const call = { ...input, id: input.id ?? `call_${this.calls}` };
    this.calls++;
    let digest: string | undefined;
    const level = this.status.degradation;
    const decision = await this.session.checkAction(call, {
      past: isPast ? 'unknown' : undefined,
      isApproved: async ({ tool, args }) => {
        digest = this.desk.digest(canonicalJson({ tool, args }));
        if (!isPast) return this.desk.spend(digest, subjects);
        return (await this.desk.approvalsFor(digest, subjects)).some(({ state }) => state === 'used');
      },
    });

    const degradation = degradationBetween(level, this.status.degradation);
    const judged = { tool: String(call.tool), args: storable(call.args), decision };
    const isAsked = decision.verdict === 'ask' && !isPast;
    const approval = isAsked && digest ? await this.ask(judged, digest, subjects) : undefined;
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

  checkOutput<Content>(answer: Content): Promise<FilterResult<Content>> {
    return this.session.checkOutput(answer);
  }

  recordReasoning(text: string): Promise<void> {
    return this.session.recordReasoning(text);
  }

  /** With a `digest`, any process can later tell that this answer was given. */
  recordAnswer(text: string, digest?: string): void {
    this.isStored ||= digest !== undefined;
    this.record({ type: 'answer', at: Date.now(), text }, digest);
  }

  recordUnguarded(what: string): void {
    this.isStored = true;
    this.record({ type: 'unguarded', at: Date.now(), what });
  }

  private async ask(
    judged: { tool: string; args: unknown; decision: Decision },
    digest: string,
    subjects: readonly string[],
  ): Promise<Ruling['approval']> {
    const { session, redactor } = this.page;
    try {
      const about = { kind: 'call', sessionId: session.id, channel: session.channel } as const;
      const { id, state, expiresAt } = await this.desk.ask(
        { ...about, ...redactCall(redactor.forReview, judged) },
        digest,
        subjects,
      );
      return { id, state, expiresAt };
    } catch (error) {
      this.desk.log(`A held call could not be put up for approval: ${messageOf(error)}`);
      return undefined;
    }
  }

  private record(entry: Entry, digest?: string): void {
    this.page.session.activeAt = entry.at;
    this.page.unwritten.push({ entry, digest });
    if (this.isStored) this.desk.journal.schedule(this.page);
  }
}
