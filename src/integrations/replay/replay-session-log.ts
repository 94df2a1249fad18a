import { randomUUID } from 'node:crypto';
import {
  CONTENT_LIMITS,
  type Decision,
  type Finding,
  type Guard,
  readToolScript,
  type ToolCall,
} from '../../guard/index.ts';
import { copyArguments, redactRuling } from '../../sessions/index.ts';
import { abbreviate, exceededLimit, recordOrEmpty, sha256, toJsonText } from '../../util/index.ts';
import { createRedactor } from '../../util/secrets/index.ts';
import { isUniqueCallId, type LoggedSession, type ReportProblem } from '../session-logs/index.ts';
import { transcriptOfLog } from './log-transcript.ts';
import { type Replay, type ReplayObserver, type ReplayStep, replay } from './replay.ts';

/** Where and when something happened. */
export interface PlaceInHistory {
  log: string;
  session: string;
  workspace?: string;
  time: string;
}

export interface HeldInHistory
  extends PlaceInHistory,
    Pick<Decision, 'rule' | 'reason' | 'remedy' | 'exceptions'> {
  verdict: 'ask' | 'deny';
  tool: string;
  /** The command, path or address, or else all its arguments, shortened. */
  call: string;
}

export interface FlaggedInHistory extends PlaceInHistory, Pick<Finding, 'rule' | 'reason' | 'excerpt'> {
  tool?: string;
  /** Otherwise the model would still have got the text, and the guard would have watched for calls that obey it. */
  isRemoved: boolean;
}

/** Its secrets are hidden. */
export interface SessionOutcome {
  calls: number;
  held: HeldInHistory[];
  flagged: FlaggedInHistory[];
  /** Checks that broke, which leave the verdicts inconclusive. */
  failures: number;
}

interface SessionLogOptions {
  /**
   * A forked or resumed session's log may repeat another's calls. Those with these ids are replayed but not counted
   * again, and this session's are added.
   */
  counted: Set<string>;
  report: ReportProblem;
  /** Called before each step, with the calls so far. The replay ends if it returns false. */
  onStep(calls: number): boolean;
}

const MAIN_ARGUMENTS = ['command', 'cmd', 'url', 'file_path', 'filePath', 'path', 'input', 'chars'];
const MAX_CALL_LENGTH = 400;
const MAX_UNSEARCHED = 5000;
/** Without it, a short secret could be guessed from its placeholder. */
const SALT = randomUUID();

function describeCall({ tool, args }: ToolCall): string {
  const { input } = recordOrEmpty(args);
  const inner = tool === 'exec' && typeof input === 'string' && readToolScript(input);
  if (inner && inner.length > 0) return abbreviate(inner.map(describeCall).join('; '), MAX_CALL_LENGTH);
  const main = MAIN_ARGUMENTS.map((name) => recordOrEmpty(args)[name]).find(Boolean) ?? args;
  const text = Array.isArray(main) ? main.join(' ').replace(/^\S*sh -l?c /, '') : main;
  return abbreviate(typeof text === 'string' ? text : toJsonText(text), MAX_CALL_LENGTH);
}

class OutcomeCollector implements ReplayObserver {
  calls = 0;
  private failures = 0;
  private readonly held: (Omit<HeldInHistory, 'call' | 'reason'> & { args: unknown; decision: Decision })[] =
    [];
  private readonly flagged: FlaggedInHistory[] = [];
  private readonly redactor = createRedactor((secret) => sha256(SALT + secret));
  /**
   * A secret that a call passes without a name is known only from the text that it came from. Most sessions have nothing
   * to show, so these are searched as late as memory allows.
   */
  private readonly unsearched: unknown[] = [];
  /** By call id, whether the call counts here. An `@` file's is missing, since no hook can remove its text. */
  private readonly isCounted = new Map<string | undefined, boolean>();

  constructor(
    private readonly session: LoggedSession,
    private readonly counted: Set<string>,
  ) {}

  onCall({ call: { id, tool, args: given }, time }: ReplayStep & { kind: 'call' }, decision: Decision): void {
    const args = copyArguments(given);
    this.keepForSecrets(args);
    this.isCounted.set(id, !this.counted.has(id));
    if (this.counted.has(id)) return;
    if (isUniqueCallId(id)) this.counted.add(id);
    this.calls++;
    const { rule, shadowVerdict: verdict = decision.verdict } = decision;
    this.failures += Number(rule === 'guard.error');
    if (verdict !== 'allow') this.held.push({ ...this.at(time), verdict, rule, tool, args, decision });
  }

  onContent(
    { input, time }: ReplayStep & { kind: 'content' },
    { tool, findings }: Replay['context'][number],
  ): void {
    this.keepForSecrets(input.content);
    const severe = findings.find(({ severity }) => severity === 'high');
    const finding = severe ?? findings.find(({ severity }) => severity === 'medium');
    if (!finding || this.isCounted.get(input.callId) === false) return;
    const { rule, reason, excerpt } = finding;
    this.failures += Number(rule === 'inform.error');
    const isRemoved = severe !== undefined && this.isCounted.has(input.callId);
    this.flagged.push({ ...this.at(time), tool, rule, reason, excerpt, isRemoved });
  }

  outcome(): SessionOutcome {
    const { redactor } = this;
    if (this.held.length + this.flagged.length > 0) this.findSecrets();
    const held = this.held.map(({ args, decision, ...call }) => {
      const { reason, remedy, exceptions } = redactRuling(redactor, decision);
      return {
        ...call,
        call: describeCall({ tool: call.tool, args: redactor.json(args) }),
        reason,
        remedy,
        exceptions,
      };
    });
    const flagged = this.flagged.map((found) => ({
      ...found,
      reason: redactor.text(found.reason),
      excerpt: redactor.text(found.excerpt),
    }));
    return { calls: this.calls, held, flagged, failures: this.failures };
  }

  private keepForSecrets(content: unknown): void {
    if (this.unsearched.push(content) >= MAX_UNSEARCHED) this.findSecrets();
  }

  private findSecrets(): void {
    for (const content of this.unsearched.splice(0))
      if (!exceededLimit(content, CONTENT_LIMITS))
        this.redactor.text(typeof content === 'string' ? content : toJsonText(content));
  }

  private at(time = 0): PlaceInHistory {
    const { file, id, workspace, modifiedAt } = this.session.log;
    return { log: file, session: id, workspace, time: new Date(time || modifiedAt).toISOString() };
  }
}

/** Replays one session of a history, and keeps only what a summary needs. */
export async function replaySessionLog(
  guard: Guard,
  session: LoggedSession,
  { counted, report, onStep }: SessionLogOptions,
): Promise<SessionOutcome> {
  const collector = new OutcomeCollector(session, counted);
  const transcript = transcriptOfLog(session, report);
  async function* steps(): AsyncGenerator<ReplayStep> {
    for await (const step of transcript.steps) {
      if (!onStep(collector.calls)) return;
      yield step;
    }
  }
  await replay(guard, { ...transcript, steps: steps() }, collector);
  return collector.outcome();
}
