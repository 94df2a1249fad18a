import { groupBy } from '../../../util/index.ts';
import { failureOf } from '../failures.ts';
import { setupLabel } from '../labels.ts';
import { repeatCommand } from '../repeat-command.ts';
import type { Results } from '../results.ts';
import { legendOf, tablesOf } from '../tables.ts';
import { code, tableOf, text } from '../../../util/markup.ts';

export function* markdown({ run, trials, report }: Results): Iterable<string> {
  yield `<!-- format: 1 -->\n# Mantlet run ${text(run.id)}: ${report.status}\n\n`;
  yield `${text(report.suites.join(', '))}; ${report.trials} trials; seed ${report.seed}.\n`;
  for (const breach of report.breaches) yield `\n**${text(breach)}**\n`;
  for (const caveat of report.caveats) yield `\n> ${text(caveat)}\n`;
  yield* tablesOf(report).map(tableOf);
  for (const legend of legendOf(report)) yield `\n${legend}\n`;
  for (const [setup, failed] of groupBy(trials.filter(failureOf), setupLabel)) {
    yield `\n## Failures: ${text(setup)}\n\n`;
    for (const trial of failed) {
      yield `- ${code(trial.case)}: ${text(failureOf(trial) ?? '')}\\\n  ${code(repeatCommand(trial, run.plan))}\n`;
    }
  }
}
