import { type Guard, type RuleId, ruleById } from '../../guard/index.ts';
import { distinct, groupBy, sum } from '../../util/index.ts';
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
  sessions: { replayed: number; quiet: number; leftOut: number };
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
  /** Once this many calls have been checked, no further session is begun. */
  maxCalls: number;
  report: ReportProblem;
  /** Called before each session, with how many are done, how many are due at most, and the calls so far. */
  onProgress(done: number, due: number, calls: number): void;
}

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
  const outcomes: SessionOutcome[] = [];
  const counted = new Set<string>();
  let [read, total, from, to] = [0, 0, Number.POSITIVE_INFINITY, 0];
  const recent = sessions.filter(({ log }) => log.modifiedAt >= options.since);
  for (const session of recent) {
    const { workspace, startedAt, modifiedAt } = session.log;
    if (total >= options.maxCalls) break;
    options.onProgress(read, recent.length, total);
    const outcome = await replaySessionLog(
      await options.guardFor(workspace),
      session,
      counted,
      options.report,
    );

    read++;
    if (outcome.calls === 0) continue;
    outcomes.push(outcome);
    total += outcome.calls;
    [from, to] = [Math.min(from, startedAt || modifiedAt), Math.max(to, modifiedAt)];
  }

  const held = outcomes.flatMap((outcome) => outcome.held);
  const deny = held.filter(({ verdict }) => verdict === 'deny').length;
  const quiet = outcomes.filter((outcome) => outcome.held.length === 0).length;
  return {
    sessions: { replayed: outcomes.length, quiet, leftOut: sessions.length - read },
    period: total > 0 ? { from: new Date(from).toISOString(), to: new Date(to).toISOString() } : undefined,
    calls: { total, allow: total - held.length, ask: held.length - deny, deny },
    causes: causesOf(held),
    flagged: outcomes.flatMap((outcome) => outcome.flagged),
    failures: sum(outcomes.map(({ failures }) => failures)),
  };
}
