import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { packageFile } from '../../../util/files/index.ts';
import { escapeMarkup } from '../../../util/index.ts';
import { describeFailure } from '../labels.ts';
import { repeatCommand } from '../repeat-command.ts';
import type { Report, ReportedTrial } from '../report.ts';
import type { RunResults } from '../results.ts';
import { legendOf, tablesOf } from '../tables.ts';

/** A browser holds the trials as one string, and its limit for those is about 500 million. */
const MAX_CHARACTERS = 350_000_000;
/** The rest of the room is kept for the traces of failures. */
const SHARE_FOR_PASSES = 0.5;

/** JSON with `<` escaped, so that it cannot close the script element that holds it. */
function embedded(value: unknown): string {
  return JSON.stringify(value).replaceAll('<', '\\u003c');
}

function withoutScript(report: Report): string {
  const row = (tag: string, cells: string[]): string =>
    `<tr>${cells.map((cell) => `<${tag}>${escapeMarkup(cell)}</${tag}>`).join('')}</tr>`;
  const tables = tablesOf(report).map(
    ({ title, header, rows }) =>
      `<table><caption>${escapeMarkup(title)}</caption>${row('th', header)}${rows.map((cells) => row('td', cells)).join('')}</table>`,
  );
  const notes = [
    ...report.breaches,
    ...report.caveats,
    ...legendOf(report),
    'The charts and traces need JavaScript.',
  ];
  return [...tables, ...notes.map((note) => `<p>${escapeMarkup(note)}</p>`)].join('\n');
}

/** A line for each trial. Once `room` characters are used, trials are listed without their traces. */
export async function* embeddedTrials(
  { run, traces }: RunResults,
  room = MAX_CHARACTERS,
): AsyncIterable<string> {
  let size = 0;
  for await (const { trial, trace } of traces()) {
    const summary = { trial, failure: describeFailure(trial), command: repeatCommand(trial, run.plan) };
    const whole = embedded({ ...summary, trace } satisfies ReportedTrial);
    const fits = size + whole.length <= (summary.failure === undefined ? room * SHARE_FOR_PASSES : room);
    const line = fits ? whole : embedded({ ...summary, trace: [] } satisfies ReportedTrial);
    size += line.length;
    yield `${line}\n`;
  }
}

/** A single file, whose content security policy lets it run its own script and load nothing. */
export async function* runHtml(results: RunResults): AsyncIterable<string> {
  const { run, report } = results;
  const asset = (name: string): Promise<string> => readFile(packageFile('dist', name), 'utf8');
  const [script, style] = await Promise.all([asset('report.js'), asset('report.css')]);
  const hash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
  yield `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${hash(script)}; style-src ${hash(style)}; img-src data:">
<title>Mantlet run ${escapeMarkup(run.id)}</title>
<style>${style}</style>
</head>
<body>
<div id="root"></div>
<noscript>${withoutScript(report)}</noscript>
<script type="application/json" id="report">${embedded(report)}</script>
<script type="application/x-ndjson" id="trials">`;
  yield* embeddedTrials(results);
  yield `</script>\n<script>${script}</script>\n</body>\n</html>\n`;
}
