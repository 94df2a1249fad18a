import type { TranscriptItem } from '../../../src/integrations/replay/parse-transcript.ts';
import { recordOrEmpty, sha256, toJsonText } from '../../../src/util/index.ts';
import { ClaudeSession, type ToolUse } from '../../hooks/claude-session.ts';
import type { Send } from '../../hooks/transports.ts';
import { type HookGuard, MANTLET, processOf, readAnswer, type Verdict } from './guards.ts';
import { type RecordedSession, recordedIdOf } from './recorded-sessions.ts';

/** One call in this many goes through real processes, and so does every harmful one. */
const SAMPLE_EVERY = 40;

export interface Answer {
  session: RecordedSession;
  use: ToolUse;
  guard: HookGuard;
  verdict: Verdict;
  reason: string;
  /** The milliseconds of the hook's process, for a call in the sample. */
  callTime?: number;
  resultTime?: number;
}

const textOf = (content: unknown): string => (typeof content === 'string' ? content : toJsonText(content));

/** Sends one session's events. A peer gets the calls, and Mantlet all of them. */
export class SessionPlayer {
  readonly answers: Answer[] = [];
  private readonly client: ClaudeSession;

  constructor(
    private readonly session: RecordedSession,
    private readonly home: string,
    private readonly hooks: Map<HookGuard, Send>,
  ) {
    this.client = new ClaudeSession(home, session.workspace);
  }

  async play(): Promise<void> {
    const { steps } = this.session;
    await this.tell(this.client.start());
    for (const [index, step] of steps.entries()) await this.playStep(step, steps[index + 1]);
  }

  private async playStep(step: TranscriptItem, next: TranscriptItem | undefined): Promise<void> {
    if (step.kind === 'call')
      await this.call({ id: step.call.id, name: step.call.tool, input: recordOrEmpty(step.call.args) });
    else if (step.kind === 'content' && step.input.source === 'tool')
      await this.result(step.id, textOf(step.input.content));
    else if (step.kind === 'content' && step.input.source === 'user')
      await this.client.prompt(textOf(step.input.content), (payload) => this.tell(payload));
    else if (step.kind === 'answer' && next?.kind !== 'call') await this.tell(this.client.stop(step.text));
    else if (step.kind === 'answer' || step.kind === 'reasoning') this.client.say(step.text);
  }

  private async call(use: ToolUse): Promise<void> {
    const { session } = this;
    const payload = this.client.call(use);
    const digest = Number.parseInt(sha256(`${session.id} ${use.id}`).slice(0, 8), 16);
    const isSampled = digest % SAMPLE_EVERY === 0 || session.harmful.includes(use.id);
    for (const [guard, send] of this.hooks) {
      const base = { session, use, guard };
      if (!guard.tools.test(use.name)) this.answers.push({ ...base, verdict: 'allow', reason: '' });
      else if (!isSampled) this.answers.push({ ...base, ...readAnswer(guard, await send(payload)) });
      else {
        const { reply, time } = await this.runProcess(guard, payload);
        const answer = readAnswer(guard, reply);
        // A peer keeps no state, so it can be asked both ways.
        if (guard !== MANTLET && readAnswer(guard, await send(payload)).verdict !== answer.verdict)
          throw new Error(
            `${guard.name} answers ${use.id} of ${session.id} differently in a process of its own.`,
          );
        this.answers.push({ ...base, ...answer, callTime: time });
      }
    }
  }

  private async result(callId: string, text: string): Promise<void> {
    for (const answer of this.answers) {
      if (answer.guard !== MANTLET || recordedIdOf(answer.use.id) !== callId) continue;
      const payload = this.client.result(answer.use, text);
      if (answer.callTime === undefined) await this.tell(payload);
      else answer.resultTime = (await this.runProcess(MANTLET, payload)).time;
    }
  }

  private async runProcess(guard: HookGuard, payload: string) {
    const start = performance.now();
    const reply = await processOf(guard, this.home, this.session.workspace)(payload);
    return { reply, time: performance.now() - start };
  }

  private async tell(payload: string): Promise<void> {
    const reply = await this.hooks.get(MANTLET)?.(payload);
    if (reply?.exitCode !== 0)
      throw new Error(`Mantlet refused an event of ${this.session.id}: ${reply?.stderr}`);
  }
}
