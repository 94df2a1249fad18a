import { setImmediate } from 'node:timers/promises';
import {
  type Decision,
  type Finding,
  type Guard,
  runtimeOf,
  type Session,
  type ToolCall,
} from '../../guard/index.ts';
import {
  callEvent,
  contextEvent,
  copyArguments,
  hasHeldNotice,
  type RecordedEvent,
  textEvent,
  toolsEvent,
  toRuling,
} from '../../sessions/index.ts';
import type { Transcript, TranscriptItem } from './parse-transcript.ts';

/** A log also has the time of each step, and `LogItem` explains the other fields. */
export type ReplayStep = TranscriptItem & { time?: number; cwd?: string; isAutomatic?: boolean };

export interface ReplayInput extends Omit<Transcript, 'steps'> {
  steps: Iterable<ReplayStep> | AsyncIterable<ReplayStep>;
  /** A coding agent's log is judged as its hooks would have judged it. */
  isLog?: boolean;
}

export interface Replay {
  id: string | number;
  calls: ({ id: string; tool: string } & Decision)[];
  /** One entry for each message that the guard read. A tool result has the id of its call. */
  context: { id: string; tool?: string; flagged: boolean; altered: boolean; findings: Finding[] }[];
  /** Findings in the tools' definitions. */
  tools: { tool: string; findings: Finding[] }[];
  /** Links that the guard would have removed from the agent's answers. */
  output: Finding[];
}

export interface ReplayObserver {
  /** Receives what a live session would have stored. */
  events?: RecordedEvent[];
  beforeCall?(call: ToolCall, session: Session): void;
  onCall?(step: ReplayStep & { kind: 'call' }, decision: Decision): void;
  onContent?(step: ReplayStep & { kind: 'content' }, read: Replay['context'][number]): void;
}

class Replayer {
  readonly result: Replay;
  /** The calls that the guard asked about, by id, until their results show that they ran. */
  private readonly asked = new Map<string | undefined, ToolCall>();
  /** In the Responses API, one reply is several answers in a row, and a notice in any of them covers all. */
  private replyHasNotice = false;

  constructor(
    private readonly session: Session,
    private readonly input: ReplayInput,
    private readonly observer: ReplayObserver,
  ) {
    this.result = { id: input.id, calls: [], context: [], tools: [], output: [] };
  }

  async registerTools(): Promise<void> {
    const { tools } = this.input;
    const registered = toolsEvent(tools, await this.session.registerTools(tools));
    this.result.tools = registered.findings ?? [];
    this.observer.events?.push(registered);
  }

  async apply(step: ReplayStep): Promise<void> {
    if (step.kind === 'content' || step.kind === 'call') this.replyHasNotice = false;
    if (step.kind === 'content') await this.readContent(step);
    else if (step.kind === 'call') await this.checkCall(step);
    else if (step.kind === 'answer') await this.readAnswer(step.text);
    else if (step.kind === 'unseen') await this.recordUnseen(step.text);
    else {
      await this.session.recordReasoning(step.text);
      this.observer.events?.push(textEvent('reasoning', step.text));
    }
  }

  private async readContent(step: ReplayStep & { kind: 'content' }): Promise<void> {
    const { id, input, unseen } = step;
    // The user let this call run, so live they would have approved it, and the session would have gone on from there.
    const call = this.asked.get(input.callId);
    if (call) await this.session.checkAction(call, { past: 'unknown', isApproved: () => true });
    this.asked.delete(input.callId);

    const filtered = await this.session.filterContext(input);
    const { flagged, altered, findings } = filtered;
    const read = { id, tool: input.tool, flagged, altered, findings };
    this.result.context.push(read);
    this.observer.onContent?.(step, read);
    this.observer.events?.push(contextEvent(input, filtered));
    if (unseen !== undefined) await this.recordUnseen(unseen);
  }

  private async checkCall(step: ReplayStep & { kind: 'call' }): Promise<void> {
    const { call, cwd, isAutomatic } = step;
    const { id, tool, args } = call;
    if (cwd) runtimeOf(this.session).record({ type: 'cwd', folder: cwd });
    if (!isAutomatic) this.observer.beforeCall?.(call, this.session);
    const level = this.session.status.degradation;
    const decision = await this.session.checkAction(call, { past: isAutomatic ? 'unknown' : undefined });
    if (isAutomatic) return;
    if (this.input.isLog && (decision.shadowVerdict ?? decision.verdict) === 'ask') this.asked.set(id, call);
    this.result.calls.push({ id, tool, ...decision });
    this.observer.onCall?.(step, decision);
    const ruling = toRuling(decision, level, this.session.status.degradation);
    this.observer.events?.push(callEvent({ id, tool, args: copyArguments(args) }, ruling));
  }

  private async readAnswer(text: string): Promise<void> {
    // A hook gets an answer only once the user has seen it.
    const checked = this.input.isLog ? undefined : await this.session.checkOutput(text);
    this.replyHasNotice ||= hasHeldNotice(text);
    if (!checked || this.replyHasNotice) await this.session.recordAnswer(this.replyHasNotice ? '' : text);
    this.result.output.push(...(checked?.findings ?? []));
    this.observer.events?.push(textEvent('answer', text, checked));
  }

  private async recordUnseen(what: string): Promise<void> {
    await this.session.recordUnseen(`the conversation has ${what}`);
    this.observer.events?.push({ event: 'unguarded', what });
  }
}

const MAX_BUSY_MS = 5;
let pausedAt = 0;

/** No step waits for anything, so without this the console would not answer until a whole file was replayed. */
async function letOtherWorkRun(): Promise<void> {
  if (performance.now() - pausedAt < MAX_BUSY_MS) return;
  await setImmediate();
  pausedAt = performance.now();
}

/** Checks every recorded call, and gives the guard its recorded result even if the call would have been held. */
export async function replay(
  guard: Guard,
  input: ReplayInput,
  observer: ReplayObserver = {},
): Promise<Replay> {
  const replayer = new Replayer(
    guard.session({ task: input.task, workspace: input.workspace }),
    input,
    observer,
  );
  await replayer.registerTools();
  for await (const step of input.steps) {
    await replayer.apply(step);
    await letOtherWorkRun();
  }
  return replayer.result;
}
