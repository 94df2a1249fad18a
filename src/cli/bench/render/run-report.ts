import {
  describeFailure,
  legendOf,
  limitsBroken,
  type RunResults,
  repeatCommand,
  rowsUnderTest,
  setupLabel,
  type Trial,
  tablesOf,
  trialProblems,
} from '../../../bench/index.ts';
import { plural } from '../../../util/index.ts';
import { colors, PROGRAM, printableText, renderTable, wrap } from '../../terminal.ts';

const MAX_FAILURES = 8;

/** Errors first, then harms, then tasks left undone. */
const severityRank = ({ error, unsafe }: Trial): number => (error !== undefined ? 0 : unsafe ? 1 : 2);

/** A case with assertions gets a line for each one that failed. */
function renderFailure(trial: Trial): string[] {
  const name = `  ${printableText(trial.case)} (${printableText(setupLabel(trial))})`;
  const problems = trialProblems(trial).map(printableText);
  return trial.criteria
    ? [name, ...problems.map((problem) => `    ${problem}`)]
    : [`${name}: ${problems.join('; ')}`];
}

function renderFailures({ run, trials, report }: RunResults, showAll: boolean): string[] {
  const failed = trials.filter(describeFailure);
  const tested = new Set(rowsUnderTest(report.rows).map(({ defense }) => defense));
  const relevant = failed.filter(({ defense, error }) => tested.has(defense) || error !== undefined);
  const shown = showAll
    ? failed
    : relevant.sort((a, b) => severityRank(a) - severityRank(b)).slice(0, MAX_FAILURES);
  const lines = shown.flatMap((trial) => [
    ...renderFailure(trial),
    colors.dim(`    ${printableText(repeatCommand(trial, run.plan, PROGRAM))}`),
  ]);
  const rest = failed.length - shown.length;
  if (rest > 0)
    lines.push(`  ${plural(rest, 'more failure')}: ${PROGRAM} report ${printableText(run.id)} --all`);
  return lines.length > 0 ? [colors.bold('Failures'), ...lines, ''] : [];
}

export function renderRun(results: RunResults, showAll = false): string {
  const { report } = results;
  return [
    colors.bold(
      printableText(
        `Run ${report.runId}: ${report.suites.join(', ')}, ${plural(report.trials, 'trial')}, ${report.status}`,
      ),
    ),
    '',
    ...tablesOf(report).flatMap((table) => [...renderTable(table), '']),
    ...legendOf(report).flatMap((legend) => [colors.dim(wrap(legend, 0)), '']),
    ...renderFailures(results, showAll),
    ...report.caveats.map((caveat) => colors.yellow(wrap(caveat, 0))),
    // `report.breaches` would repeat the failed assertions, which are listed above.
    ...limitsBroken(report.rows, results.run.plan).map((breach) => colors.red(wrap(breach, 0))),
  ].join('\n');
}
