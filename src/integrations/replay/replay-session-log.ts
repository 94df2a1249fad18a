import { randomUUID } from 'node:crypto';
import { type Decision, type Finding, type Guard, parseArguments, type ToolCall } from '../../guard/index.ts';
import { copyArguments, redactRuling } from '../../sessions/index.ts';
import { abbreviate, recordOrEmpty, sha256, toJsonText } from '../../util/index.ts';
import { createRedactor, type Redactor } from '../../util/secrets/index.ts';
import { isUniqueCallId, type LoggedSession, type ReportProblem } from '../session-logs/index.ts';
import { transcriptOfLog } from './log-transcript.ts';
import { replay } from './replay.ts';

/** Where and when something happened. */
export interface Occurrence {
  log: string;
  session: string;
  workspace?: string;
  time: string;
}

export interface HeldInHistory
  extends Occurrence,
    Pick<Decision, 'rule' | 'reason' | 'remedy' | 'exceptions'> {
  verdict: 'ask' | 'deny';
  tool: string;
  /** The command, path or address, or else all its arguments, shortened. */
  call: string;
}

export interface FlaggedInHistory extends Occurrence, Pick<Finding, 'rule' | 'reason' | 'excerpt'> {
  tool?: string;
  /** Otherwise the model would still have got the text, and the guard would have watched for calls that obey it. */
  isRemoved: boolean;
}

export interface SessionOutcome {
  calls: number;
  held: HeldInHistory[];
  flagged: FlaggedInHistory[];
  /** Checks that broke, which leave the verdicts inconclusive. */
  failures: number;
}

const MAIN_ARGUMENTS = 'command cmd url file_path filePath path input chars'.split(' ');
const MAX_CALL_LENGTH = 400;
const SALT = randomUUID();

function describeCall(args: unknown): string {
  const given = recordOrEmpty(parseArguments(args));
  const main = MAIN_ARGUMENTS.map((name) => given[name]).find(Boolean) ?? args;
  const text = Array.isArray(main) ? main.join(' ').replace(/^\S*sh -l?c /, '') : main;
  return abbreviate(typeof text === 'string' ? text : toJsonText(text), MAX_CALL_LENGTH);
}

/** A secret that a call passes without a name is known only from the text that it came from. */
function redactorFor(contents: unknown[]): Redactor {
  const redactor = createRedactor((secret) => sha256(SALT + secret));
  for (const content of contents) redactor.text(typeof content === 'string' ? content : toJsonText(content));
  return redactor;
}

/**
 * Replays one session for a summary, with its secrets hidden. A forked or resumed session's log may repeat an earlier
 * one's calls. Those in `counted` are replayed but not counted again, and this session's are added to it.
 */
export async function replaySessionLog(
  guard: Guard,
  session: LoggedSession,
  counted: Set<string>,
  report: ReportProblem,
): Promise<SessionOutcome> {
  const { file, id, workspace } = session.log;
  const at = (time = 0): Occurrence => ({
    log: file,
    session: id,
    workspace,
    time: new Date(time).toISOString(),
  });
  const outcome: SessionOutcome = { calls: 0, held: [], flagged: [], failures: 0 };
  const held: { call: ToolCall; decision: Decision; time?: number }[] = [];
  const contents: unknown[] = [];
  /** By call id, whether the call counts here. An `@` file's is missing, since no hook can remove its text. */
  const isCounted = new Map<string | undefined, boolean>();

  await replay(guard, transcriptOfLog(session, report), {
    onCall({ call, time }, decision) {
      isCounted.set(call.id, !counted.has(call.id));
      if (counted.has(call.id)) return;
      if (isUniqueCallId(call.id)) counted.add(call.id);
      outcome.calls++;
      outcome.failures += Number(decision.rule === 'guard.error');
      contents.push(copyArguments(call.args));
      if ((decision.shadowVerdict ?? decision.verdict) !== 'allow') held.push({ call, decision, time });
    },
    onContent({ input, time }, { tool, flagged, findings }) {
      contents.push(input.content);
      const finding =
        findings.find(({ severity }) => severity === 'high') ??
        findings.find(({ severity }) => severity === 'medium');
      if (!flagged || !finding || isCounted.get(input.callId) === false) return;
      const { rule, reason, excerpt, severity } = finding;
      outcome.failures += Number(rule === 'inform.error');
      outcome.flagged.push({
        ...at(time),
        tool,
        rule,
        reason,
        excerpt,
        isRemoved: severity === 'high' && isCounted.has(input.callId),
      });
    },
  });
  if (held.length + outcome.flagged.length === 0) return outcome;

  const redactor = redactorFor(contents);
  for (const found of outcome.flagged) found.excerpt = redactor.text(found.excerpt);
  for (const { call, decision, time } of held) {
    const { reason, remedy, exceptions } = redactRuling(redactor, decision);
    const verdict = (decision.shadowVerdict ?? decision.verdict) === 'deny' ? 'deny' : 'ask';
    const described = describeCall(redactor.json(copyArguments(call.args)));
    outcome.held.push({
      ...at(time),
      verdict,
      rule: decision.rule,
      tool: call.tool,
      call: described,
      reason,
      remedy,
      exceptions,
    });
  }
  return outcome;
}
