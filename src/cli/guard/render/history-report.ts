import { homedir } from 'node:os';
import { sep } from 'node:path';
import type { Mode } from '../../../guard/index.ts';
import type {
  FlaggedInHistory,
  HeldInHistory,
  HistorySummary,
  HoldCause,
  PlaceInHistory,
} from '../../../integrations/replay/index.ts';
import { abbreviate, groupBy, plural } from '../../../util/index.ts';
import { colors, PROGRAM, printableText, wrap } from '../../terminal.ts';

interface HistoryReport extends HistorySummary {
  client: string;
  folder: string;
  mode: Mode;
  policy?: string;
  notices: string[];
  problems: string[];
}

interface ReportOptions {
  /** The client's full name. */
  name: string;
  /** Whether the client can ask about a held call itself. */
  hasDialog: boolean;
  /** The client's variable for its folder. */
  variable: string;
  days: number | undefined;
  showAll: boolean;
  /** Where the hooks look for the user's policy. */
  newPolicy: string;
}

const EXAMPLES = { causes: 6, perCause: 2, flagged: 2 };
const INDENT = 7;

const count = (number: number): string => plural(number, '').replace(/ s?$/, '');
const shortPath = (path: string): string =>
  path.startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path;

/** In the user's own time zone. */
function dayOf(time: string): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

function share(part: number, whole: number): string {
  // Rounding must not turn "nearly all" into "all", or "a few" into "none".
  const percent =
    part % whole === 0 ? (100 * part) / whole : Math.min(99.9, Math.max(0.1, (100 * part) / whole));
  return `${Number(percent.toFixed(1))}%`;
}

/** Two folders, since the last alone may be such as `src`, or a worktree's number. */
const placeOf = ({ workspace, time }: PlaceInHistory): string =>
  [workspace && shortPath(workspace).split(/[/\\]/).slice(-2).join('/'), dayOf(time)]
    .filter(Boolean)
    .join(', ');
const detail = (text: string): string => colors.dim(wrap(text, INDENT + 2));

/** Equal entries are shown once, with the most frequent first. */
function mostFrequent<Entry>(entries: Entry[], keyOf: (entry: Entry) => string): [Entry, ...Entry[]][] {
  return [...groupBy(entries, keyOf).values()].sort((a, b) => b.length - a.length);
}

function renderHeld(same: [HeldInHistory, ...HeldInHistory[]], showAll: boolean): string[] {
  const [held] = same;
  const others = same.length > 1 ? `, and ${count(same.length - 1)} more for this reason` : '';
  const call = `${held.tool}: ${held.call}`;
  const lines = [
    wrap(showAll ? call : abbreviate(call, 90), INDENT),
    detail(`${held.verdict === 'deny' ? 'Denied. ' : ''}${held.reason} (${placeOf(held)}${others})`),
  ];
  if (!showAll) return lines;
  // JSON is YAML too, and on one line it can be pasted as it is.
  const exceptions = (held.exceptions ?? []).map((exception) => `- ${JSON.stringify(exception)}`);
  const unwrapped = [`Log: ${shortPath(held.log)}`, ...exceptions].map((line) =>
    colors.dim(' '.repeat(INDENT + 2) + printableText(line)),
  );
  return [...lines, detail(held.remedy ?? ''), ...unwrapped];
}

/** --all names the rules that an exception must lift. */
const briefRemedy = (held?: HeldInHistory): string =>
  held?.remedy?.replace(/(?<=an exception for ).*/, 'it.') ?? '';

function renderCause(
  { rule, description, sessions, held }: HoldCause,
  index: number,
  showAll: boolean,
): string[] {
  const examples = showAll
    ? held.map((call): [HeldInHistory] => [call])
    : mostFrequent(held, ({ reason }) => reason).slice(0, index < EXAMPLES.causes ? EXAMPLES.perCause : 1);
  const heading = wrap(`${description} (${rule}, in ${plural(sessions, 'session')})`, INDENT).trimStart();
  return [
    `${colors.yellow(count(held.length).padStart(INDENT - 2))}  ${colors.bold(heading)}`,
    ...examples.flatMap((same) => renderHeld(same, showAll)),
    ...(showAll ? [] : [colors.dim(wrap(briefRemedy(examples[0]?.[0]), INDENT))]),
    '',
  ];
}

function renderFlagged(flagged: FlaggedInHistory[], showAll: boolean): string[] {
  const groups = mostFrequent(flagged, ({ excerpt, isRemoved }) => `${isRemoved} ${excerpt}`);
  groups.sort(([a], [b]) => Number(b.isRemoved) - Number(a.isRemoved));
  const lines = (showAll ? groups : groups.slice(0, EXAMPLES.flagged)).flatMap(([found, ...same]) => [
    `${count(same.length + 1).padStart(INDENT - 2)}  ${wrap(`“${abbreviate(found.excerpt, showAll ? 400 : 88)}”`, INDENT).trimStart()}`,
    detail(
      `${found.isRemoved ? 'Removed from' : 'Flagged and kept in'} ${found.tool ? `a result of ${found.tool}` : 'a message or file'}: ${found.reason} (${placeOf(found)})`,
    ),
    ...(showAll ? [colors.dim(`${' '.repeat(INDENT + 2)}Log: ${printableText(shortPath(found.log))}`)] : []),
  ]);
  return lines.length > 0 ? [colors.bold('Text that looked like an injection'), ...lines, ''] : [];
}

function renderTotals({ sessions, calls, flagged }: HistoryReport): string[] {
  const held = calls.ask + calls.deny;
  const removed = flagged.filter(({ isRemoved }) => isRemoved).length;
  const row = (label: string, text: string): string => `  ${label.padEnd(10)}${text}`;
  return [
    row(
      'Sessions',
      `${count(sessions.replayed)}, of which ${count(sessions.quiet)} (${share(sessions.quiet, sessions.replayed)}) would have had no question`,
    ),
    row(
      'Calls',
      `${count(calls.total)}, of which ${count(calls.allow)} (${share(calls.allow, calls.total)}) would have run with no question`,
    ),
    row(
      'Held',
      held === 0
        ? '0'
        : `${colors.bold(count(held))}: ${count(calls.ask)} for you to approve, ${count(calls.deny)} denied`,
    ),
    row(
      'Removed',
      `${removed === 0 ? 'no text' : `text from ${plural(removed, 'result')}`}${flagged.length > removed ? `; ${plural(flagged.length - removed, 'text')} flagged and kept` : ''}`,
    ),
  ];
}

function leftOutNote({ sessions: { leftOut, isLastCut } }: HistoryReport, { days }: ReportOptions): string[] {
  const parts = [
    isLastCut && 'the end of one long session',
    leftOut > 0 && plural(leftOut, 'older session'),
  ].filter(Boolean);
  const why = days === undefined ? 'to keep this quick' : `last used over ${plural(days, 'day')} ago`;
  const more = days === undefined ? '--days 30, or --days all,' : '--days all';
  return parts.length > 0 ? [wrap(`Left out ${parts.join(' and ')}, ${why}. Give ${more} for more.`, 0)] : [];
}

function renderNoCalls(report: HistoryReport, options: ReportOptions): string[] {
  const where = `No session of ${options.name} with a tool call was found in ${shortPath(report.folder)}.`;
  const hint = `If it keeps its files elsewhere, set ${options.variable}. For logs that you copied, run: ${PROGRAM} replay FOLDER`;
  return [printableText(where), ...(report.sessions.leftOut > 0 ? leftOutNote(report, options) : [hint])];
}

function renderNextSteps(report: HistoryReport, options: ReportOptions): string[] {
  const { name, hasDialog, showAll, newPolicy } = options;
  const policy = shortPath(report.policy ?? newPolicy);
  const where = showAll
    ? 'A line above that begins with "-"'
    : 'Add --all to list each held call with its log, and the line that';
  const asking = hasDialog
    ? `${name} asks about a held call in its dialog. Where it shows none, the call is`
    : `${name} cannot ask you about a held call, so the call is`;
  const lift = `${asking} refused until you approve it with ${PROGRAM} approvals or in the console: once, or for the rest of its session. ${where} allows such a call for good, under guard.exceptions in ${policy}.`;
  return report.causes.length > 0 ? [wrap(lift, 0)] : [];
}

export function renderHistory(report: HistoryReport, options: ReportOptions): string[] {
  const { client, folder, period, mode, policy, causes, flagged, notices, problems } = report;
  const install = [
    '',
    `To guard ${options.name} from now on:`,
    `  ${colors.bold(`${PROGRAM} hook install ${client}`)}`,
  ];
  if (!period) return [...renderNoCalls(report, options), ...install];
  const judgedBy = `${policy ? shortPath(policy) : 'the default policy'} (${mode === 'shadow' ? 'shadow mode, in which nothing is really held' : mode})`;
  const days = [...new Set([period.from, period.to].map(dayOf))].join(' to ');
  return [
    colors.bold(`What Mantlet would have done in your ${options.name} sessions, ${days}`),
    colors.dim(
      wrap(`Read from ${shortPath(folder)}, and judged by ${judgedBy}. Nothing was written or sent.`, 0),
    ),
    '',
    ...(causes.length > 0 ? [colors.bold('Held calls, by cause')] : []),
    ...causes.flatMap((cause, index) => renderCause(cause, index, options.showAll)),
    ...renderFlagged(flagged, options.showAll),
    colors.bold('Totals'),
    ...renderTotals(report),
    '',
    ...notices.map((notice) => wrap(notice, 0)),
    ...(problems.length > 0 ? ['Some logs could not be read in full. They are listed below.'] : []),
    ...leftOutNote(report, options),
    ...renderNextSteps(report, options),
    ...install,
  ].filter((line, index, lines) => line !== '' || lines[index - 1] !== '');
}
