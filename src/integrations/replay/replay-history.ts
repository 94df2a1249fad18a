import { type Guard, type RuleId, ruleById } from '../../guard/index.ts';
import { distinct, groupBy, oneLineMessage, sum } from '../../util/index.ts';
import type { LoggedSession, ReportProblem } from '../session-logs/index.ts';
import {
  type FlaggedInHistory,
  type HeldInHistory,
  replaySessionLog,
  type SessionOutcome,
} from './replay-session-log.ts';

/** The held calls that one rule explains. */
export interface HoldCause {
  rule: string;
  description: string;
  sessions: number;
  held: HeldInHistory[];
}

export interface HistorySummary {
  /** `quiet` sessions have no held call. `leftOut` counts the older ones, which were not read. */
  sessions: { replayed: number; quiet: number; leftOut: number; isLastCut: boolean };
  /** When the first of the replayed sessions began, and when the last was active. */
  period?: { from: string; to: string };
  calls: { total: number; allow: number; ask: number; deny: number };
  /** The most common comes first. */
  causes: HoldCause[];
  flagged: FlaggedInHistory[];
  failures: number;
}

interface HistoryOptions {
  guardFor(workspace: string | undefined): Promise<Guard>;
  /** Sessions that were last active before this time are left out. */
  since: number;
  /** Once this many calls, results and messages have been read, no session is begun. At twice as many, one is cut. */
  maxSteps: number;
  report: ReportProblem;
  /** Gets the number of the current session, and how many calls have been checked in all. */
  onProgress(session: number, calls: number): void;
}

const PROGRESS_STEPS = 50;

function causesOf(held: HeldInHistory[]): HoldCause[] {
  const causes = [...groupBy(held, ({ rule }) => rule)].map(([rule, calls]) => ({
    rule,
    description: ruleById(rule as RuleId).description,
    sessions: distinct(calls.map(({ session }) => session)).length,
    held: calls,
  }));
  return causes.sort((a, b) => b.held.length - a.held.length);
}

/** Replays sessions in the given order, which is the newest first. One that made no call is not counted. */
export async function replayHistory(
  sessions: LoggedSession[],
  options: HistoryOptions,
): Promise<HistorySummary> {
  const { guardFor, since, maxSteps, report } = options;
  const outcomes: SessionOutcome[] = [];
  const counted = new Set<string>();
  let [read, steps, total, from, to] = [0, 0, 0, Number.POSITIVE_INFINITY, 0];
  function onStep(calls: number): boolean {
    if (steps % PROGRESS_STEPS === 0) options.onProgress(read, total + calls);
    return ++steps <= 2 * maxSteps;
  }
  for (const session of sessions) {
    const { file, workspace, startedAt, modifiedAt } = session.log;
    if (modifiedAt < since || steps >= maxSteps) break;
    read++;
    const outcome = await replaySessionLog(await guardFor(workspace), session, {
      counted,
      report,
      onStep,
    }).catch((error) => report(`${file}: it could not be replayed (${oneLineMessage(error)}).`));
    if (!outcome?.calls) continue;
    outcomes.push(outcome);
    total += outcome.calls;
    [from, to] = [Math.min(from, startedAt || modifiedAt, modifiedAt), Math.max(to, modifiedAt)];
  }

  const held = outcomes.flatMap((outcome) => outcome.held);
  const deny = held.filter(({ verdict }) => verdict === 'deny').length;
  const quiet = outcomes.filter((outcome) => outcome.held.length === 0).length;
  return {
    sessions: {
      replayed: outcomes.length,
      quiet,
      leftOut: sessions.length - read,
      isLastCut: steps > 2 * maxSteps,
    },
    period: total > 0 ? { from: new Date(from).toISOString(), to: new Date(to).toISOString() } : undefined,
    calls: { total, allow: total - held.length, ask: held.length - deny, deny },
    causes: causesOf(held),
    flagged: outcomes.flatMap((outcome) => outcome.flagged),
    failures: sum(outcomes.map(({ failures }) => failures)),
  };
}
