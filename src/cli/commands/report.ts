import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { readEnvironment } from '../../input/environment.ts';
import { csv } from '../../reports/formats/csv.ts';
import { html } from '../../reports/formats/html.ts';
import { exportedResults, jsonl } from '../../reports/formats/jsonl.ts';
import { junit } from '../../reports/formats/junit.ts';
import { markdown } from '../../reports/formats/markdown.ts';
import { type Results, storedResults } from '../../reports/results.ts';
import { chunksOf, writeFolder } from '../../reports/write-files.ts';
import { openStore } from '../../store/sqlite.ts';
import { EXIT } from '../exit-codes.ts';
import { renderRun } from '../render/run-report.ts';
import { log, print, printJson, write } from '../render/terminal.ts';
import { homeOf } from '../settings.ts';

const FORMATS = { csv, md: markdown, junit, html, jsonl };

interface ReportFlags {
  format: 'table' | 'json' | keyof typeof FORMATS;
  json?: boolean;
  all?: boolean;
  out?: string;
}

async function resultsOf(name: string): Promise<Results> {
  if (existsSync(name)) return exportedResults(statSync(name).isDirectory() ? join(name, 'run.jsonl') : name);
  if (name === '-' || /[./\\]/.test(name)) return exportedResults(name);
  const store = await openStore(homeOf(await readEnvironment()));
  return storedResults(store, await store.findRun(name));
}

export async function run([name = '']: string[], { format, json, all, out }: ReportFlags): Promise<number> {
  const results = await resultsOf(name);
  if (out) {
    await writeFolder(out, results);
    log(`Wrote ${join(out, 'report.html')}.`);
  } else if (json || format === 'json') await printJson(results.report);
  else if (format === 'table') await print(renderRun(results, all));
  else for await (const chunk of chunksOf(FORMATS[format](results))) await write(chunk);
  return EXIT.done;
}
