import { groupBy } from '../../core/group-by.ts';
import { visible } from '../../core/text.ts';
import { failureOf, repeatCommand } from '../failures.ts';
import { setupLabel } from '../labels.ts';
import type { Results } from '../results.ts';
import { legendOf, type Table, tablesOf } from '../tables.ts';

/** Also breaks up what GitHub would turn into a link or a mention by itself. */
export function text(plain: string): string {
  return visible(plain).replace(/[\\`*_<>|&~$]|\](?=[([:])|\[(?!\d+, \d+\])|@|:(?=\/\/)|(?<=www)\./g, '\\$&');
}

export function code(plain: string): string {
  const fence = '`'.repeat(Math.max(0, ...(plain.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence} ${visible(plain)} ${fence}`.replace(/^` (.*) `$/, '`$1`');
}

export function tableOf({ title, labels, header, rows }: Table): string {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |\n`;
  const rule = header.map((_name, index) => (index < labels ? '---' : '--:'));
  return `\n## ${text(title)}\n\n${[header, rule, ...rows.map((cells) => cells.map(text))].map(line).join('')}`;
}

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
