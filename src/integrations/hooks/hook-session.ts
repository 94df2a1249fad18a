import { approvedPartOf, type ToolCall } from '../../guard/index.ts';
import {
  type LiveDecision,
  LiveSession,
  type SessionChange,
  type SessionHeader,
  type SessionService,
  type SharedSession,
} from '../../sessions/index.ts';
import { sha256 } from '../../util/index.ts';
import { MessageHistory } from '../message-formats/index.ts';
import type { SessionLogFormat } from '../session-logs/index.ts';
import { LogFollower } from './log-follower.ts';
import { asOwnPrompt, noteOwnPrompts } from './own-prompts.ts';
import type { HookPolicy } from './policy/hook-policies.ts';
import { workspaceAround } from './project-folder.ts';
import type { HookEvent, ResultField, UserReply } from './protocol.ts';
import { readHookContent } from './read-content.ts';
import { type SessionNote, SessionNotes } from './session-notes.ts';

interface HookChange {
  session?: SessionChange;
  notes: SessionNote[];
}

interface HookSessionOptions {
  service: SessionService;
  header: SessionHeader;
  policy: HookPolicy;
  logFormat: SessionLogFormat | undefined;
}

const digestOf = (call: ToolCall): string => sha256(approvedPartOf(call) ?? '');
/** Without an id, a result is matched to its call by the arguments. */
const idOf = (call: ToolCall): string => call.id ?? `call_${digestOf(call).slice(0, 12)}`;

/** One session of a coding agent, with its sub-agents. */
export class HookSession implements SharedSession<HookChange> {
  readonly policy: HookPolicy;
  readonly header: SessionHeader;

  private readonly session: LiveSession;
  private readonly notes = new SessionNotes();
  private readonly log: LogFollower | undefined;
  private isNew = true;

  constructor({ service, header, policy, logFormat }: HookSessionOptions) {
    this.policy = policy;
    this.header = header;

    this.session = new LiveSession({ ...service, guard: policy.guard }, header);
    this.log = logFormat && new LogFollower(this.session, this.notes, logFormat);
  }

  get characters(): number {
    return this.session.characters;
  }

  get status(): LiveSession['status'] {
    return this.session.status;
  }

  recordLostState(): Promise<void> {
    return this.session.recordLostState();
  }

  recordLostEvent(): Promise<void> {
    return this.session.recordUnseen('an earlier hook failed');
  }

  async takeChange(): Promise<HookChange | undefined> {
    const session = await this.session.takeChange();
    const notes = this.notes.takeUnsaved();
    // The first step is always stored, so that no other copy takes the session for a new one.
    const hasChanged = session || notes.length > 0 || this.isNew;
    this.isNew = false;
    return hasChanged ? { session, notes } : undefined;
  }

  applyChange({ session, notes }: HookChange): void {
    if (session) this.session.applyChange(session);
    this.notes.apply(notes);
    this.isNew = false;
  }

  /** Brings the session up to the moment of an event. */
  async catchUp(event: HookEvent): Promise<void> {
    const { step, cwd, workspace = cwd, logFiles = [], hasPast, unseen } = event;
    if (workspace && (this.isNew || step.kind === 'start'))
      this.session.setWorkspace(workspaceAround(workspace));
    // A result's row may be written first, and must not be read twice.
    if (step.kind === 'result') this.notes.set('isAnswered', idOf(step.call), true);
    const [ownLog] = logFiles;
    if (this.isNew && ownLog) await this.log?.readPast(ownLog, 'call' in step ? step.call.id : undefined);
    if (this.isNew && (hasPast || 'call' in step) && this.characters === 0)
      await this.session.recordUnseen('the session began before the guard saw it');
    if (unseen) await this.session.recordUnseen(`no hook gives ${unseen}`);
    await this.log?.readNew(logFiles);
    if (step.kind !== 'call') return;
    await this.log?.waitForPrompt(logFiles);
    if (cwd) this.session.setCurrentFolder(cwd);
  }

  async readPrompt(text: string, source: 'user' | 'agent'): Promise<void> {
    this.notes.set('isRead', sha256(text), true);
    const own = asOwnPrompt(this.notes, text);
    const input = own ?? { source, content: text };
    if (input.content.trim() !== '') await readHookContent(this.session, input);
    if (source === 'user' && !own) this.log?.expectPrompt(text);
  }

  /** The question counts as the agent's proposal, so a yes agrees to it and a no grants nothing. */
  async readReply({ question, answer }: UserReply): Promise<void> {
    await this.session.recordAnswer(question);
    await readHookContent(this.session, { source: 'user', content: answer });
  }

  readUnknown(content: unknown): Promise<unknown> {
    return readHookContent(this.session, { source: 'retrieved', content });
  }

  recordAnswer(text: string): Promise<void> {
    return this.session.recordAnswer(text);
  }

  /** Returns undefined for a call that has just spent its approval, since a client may run one hook twice. */
  async checkCall(call: ToolCall, hook = ''): Promise<LiveDecision | undefined> {
    const id = idOf(call);
    const [digest, approvedIn = ''] = this.notes.get('approvedCall', id)?.split(' ') ?? [];
    // Without an id, the same call in the same hook is a second call.
    if (digest === digestOf(call) && (call.id || approvedIn !== hook)) return undefined;
    this.notes.set('toolOfCall', id, call.tool);
    const decision = await this.session.checkAction({ ...call, id }, { failure: this.policy.failure });
    if (decision.rule === 'approved') this.notes.set('approvedCall', id, `${digestOf(call)} ${hook}`);
    if (this.notes.get('askedApproval', id)) this.notes.set('askedApproval', id, '');
    noteOwnPrompts(this.notes, call);
    return decision;
  }

  /** `approvalId` is given if the client's dialog will ask about the call. */
  noteHeld(call: ToolCall, message: string, approvalId: string | undefined): void {
    this.log?.skip(message);
    if (approvalId) this.notes.set('askedApproval', idOf(call), approvalId);
    else this.notes.set('isAnswered', idOf(call), true);
  }

  /** Filters the fields in place, and returns whether any has changed. */
  async readResult(call: ToolCall, fields: ResultField[]): Promise<boolean> {
    const id = idOf(call);
    noteOwnPrompts(this.notes, call);
    await this.settleApproval({ ...call, id });
    const history = new MessageHistory();
    const origin = { source: 'tool', tool: call.tool, callId: id } as const;
    for (const [parent, key] of fields) history.addContent(origin, parent, key);
    for (const item of history.items) {
      if (item.kind !== 'content') continue;
      const filtered = await readHookContent(this.session, item.input, item.unseen);
      if (typeof filtered === 'string') this.log?.skip(filtered);
      if (filtered !== item.input.content) history.replace(item, filtered);
    }
    return history.isChanged;
  }

  /** No event says how a person answered the client's dialog, but a result shows that they agreed. */
  private async settleApproval(call: ToolCall & { id: string }): Promise<void> {
    if (this.notes.get('approvedCall', call.id)) this.notes.set('approvedCall', call.id, '');
    const approvalId = this.notes.get('askedApproval', call.id);
    if (!approvalId) return;
    this.notes.set('askedApproval', call.id, '');
    await this.session.recordApprovedCall(call, approvalId);
  }
}
