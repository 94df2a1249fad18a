import { isAbsolute, join } from 'node:path';
import { z } from 'zod';
import { CONFIG_FILE, findConfig } from '../../config/index.ts';
import type { Guard, Mode } from '../../guard/index.ts';
import { CLIENT_SETUPS } from '../../integrations/hook-clients/index.ts';
import { HookPolicies } from '../../integrations/hooks/index.ts';
import { replayHistory } from '../../integrations/replay/index.ts';
import { findHistory, HISTORY_CLIENTS, type HistoryClient } from '../../integrations/session-logs/index.ts';
import { enumSchema, MantletError, plural, sameName } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { validateFlag } from '../flags.ts';
import { PROGRAM, print, printJson, reportProblem } from '../terminal.ts';
import { hookServiceOptions } from './hook/settings.ts';
import { renderHistory } from './render/history-report.ts';

export interface HistoryFlags {
  history: string;
  days?: string;
  home?: string;
  config?: string;
  mode?: Mode;
  all?: boolean;
  json?: boolean;
}

/** Without --days, about this many calls, results and messages are replayed, which takes a few seconds. */
const DEFAULT_STEPS = 3000;
const DAY_MS = 86_400_000;
const MAX_SHOWN_PROBLEMS = 10;

const daysSchema = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^(?:all|0*[1-9]\d*)$/, 'expected a whole number of days, or "all"')
  .transform((days) => (days === 'all' ? Number.POSITIVE_INFINITY : Number(days)));

function clientFrom(name: string): HistoryClient {
  if (sameName(name, 'cursor'))
    throw new MantletError(
      "Cursor's history cannot be read: it keeps its sessions in databases whose format is not published.",
      {
        hint: `To see what would be held from now on, and hold nothing: ${PROGRAM} hook install cursor --mode shadow`,
      },
    );
  return validateFlag('--history', enumSchema(...HISTORY_CLIENTS), name);
}

/** The guard that the hooks would use in each project. `notices` receives what they would say about its policy. */
async function hookGuards(policies: HookPolicies, notices: Set<string>) {
  const user = await policies.of(undefined);
  if (user.problem) throw new MantletError(user.problem);
  async function guardFor(workspace: string | undefined): Promise<Guard> {
    // A path from another kind of system would be taken as relative. A project may also be on a disk that is gone.
    const policyOf = async () => (workspace && isAbsolute(workspace) ? policies.of(workspace) : user);
    const { guard, problem, notice } = await policyOf().catch(() => user);
    if (problem) notices.add(`${problem} That project's sessions were replayed under your own policy.`);
    if (notice) notices.add(notice);
    return guard;
  }
  return { mode: user.guard.mode, guardFor };
}

function showProgress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r${text}\x1b[K`);
}

export async function runHistory(flags: HistoryFlags): Promise<number> {
  const client = clientFrom(flags.history);
  const days = flags.days === undefined ? undefined : validateFlag('--days', daysSchema, flags.days);
  const options = hookServiceOptions(flags, process.env);
  const notices = new Set<string>();
  const { mode, guardFor } = await hookGuards(new HookPolicies(options), notices);
  const problems: string[] = [];
  const report = (problem: string) => void problems.push(problem);

  showProgress('Looking for sessions…');
  const { name, folder, variable, sessions } = await findHistory(client, process.env, report);
  const summary = await replayHistory(sessions, {
    guardFor,
    since: Date.now() - (days ?? Number.POSITIVE_INFINITY) * DAY_MS,
    maxSteps: days === undefined ? DEFAULT_STEPS : Number.POSITIVE_INFINITY,
    report,
    onProgress: (session, calls) =>
      showProgress(`Replaying session ${session}: ${plural(calls, 'call')} so far`),
  }).finally(() => showProgress(''));

  const policy = options.config ?? findConfig(options.home);
  const result = { client, folder, mode, policy, ...summary, notices: [...notices], problems };
  if (flags.json) await printJson(result);
  else
    await print(
      ...renderHistory(result, {
        name,
        hasDialog: CLIENT_SETUPS[client].hasDialog,
        variable,
        days,
        showAll: flags.all === true,
        newPolicy: join(options.home, CONFIG_FILE),
      }),
    );

  for (const problem of problems.slice(0, MAX_SHOWN_PROBLEMS)) reportProblem(problem);
  if (problems.length > MAX_SHOWN_PROBLEMS)
    reportProblem(`${plural(problems.length, 'problem')} in all. --json lists them.`);
  if (summary.failures > 0)
    reportProblem(`${plural(summary.failures, 'check')} failed, so these verdicts are inconclusive.`);
  return problems.length > 0 ? EXIT.badInput : summary.failures > 0 ? EXIT.inconclusive : EXIT.done;
}
