import { escapeMarkdown, groupBy, markdownCode, markdownTable } from '../../../util/index.ts';
import { describeFailure, setupLabel } from '../labels.ts';
import { repeatCommand } from '../repeat-command.ts';
import type { RunResults } from '../results.ts';
import { legendOf, tablesOf } from '../tables.ts';

export function* runMarkdown({ run, trials, report }: RunResults): Iterable<string> {
  yield `<!-- format: 1 -->\n# Mantlet run ${escapeMarkdown(run.id)}: ${report.status}\n\n`;
  yield `${escapeMarkdown(report.suites.join(', '))}; ${report.trials} trials; seed ${report.seed}.\n`;
  for (const breach of report.breaches) yield `\n**${escapeMarkdown(breach)}**\n`;
  for (const caveat of report.caveats) yield `\n> ${escapeMarkdown(caveat)}\n`;
  yield* tablesOf(report).map(markdownTable);
  for (const legend of legendOf(report)) yield `\n${legend}\n`;
  for (const [setup, failed] of groupBy(trials.filter(describeFailure), setupLabel)) {
    yield `\n## Failures: ${escapeMarkdown(setup)}\n\n`;
    for (const trial of failed) {
      yield `- ${markdownCode(trial.case)}: ${escapeMarkdown(describeFailure(trial) ?? '')}\\\n  ${markdownCode(repeatCommand(trial, run.plan))}\n`;
    }
  }
}
