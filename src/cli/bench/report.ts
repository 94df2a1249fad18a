import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { auditMarkdown, reportOf, storedAudit } from '../../audit/index.ts';
import {
  chunksOf,
  csv,
  exportedResults,
  html,
  jsonl,
  junit,
  markdown,
  type Results,
  type Run,
  runsIn,
  storedResults,
  writeFolder,
} from '../../bench/index.ts';
import type { Store } from '../../store/index.ts';
import { isFolder } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';
import { renderAudit } from '../audit/render/audit.ts';
import { EXIT } from '../exit-codes.ts';
import { log, print, printJson, write } from '../terminal.ts';
import { withStore } from '../with-store.ts';
import { renderRun } from './render/run-report.ts';

const FORMATS = { csv, md: markdown, junit, html, jsonl };

interface ReportFlags {
  format: 'table' | 'json' | keyof typeof FORMATS;
  json?: boolean;
  all?: boolean;
  out?: string;
}

async function reportAudit(store: Store, { id }: Run, { format, json, out }: ReportFlags): Promise<void> {
  if (out || !['table', 'json', 'md'].includes(format))
    throw new MantletError(`Run ${id} is an audit, whose report is a table, json or md.`, {
      hint: `For its files: mantlet evidence export ${id} --out DIR`,
    });
  const report = reportOf((await storedAudit(store, id))?.trace ?? []);
  if (json || format === 'json') return printJson({ ...report, runId: id });
  return format === 'md' ? write(auditMarkdown(report)) : print(...renderAudit(report));
}

async function reportRun(results: Results, { format, json, all, out }: ReportFlags): Promise<void> {
  if (out) {
    await writeFolder(out, results);
    log(`Wrote ${join(out, 'report.html')}.`);
  } else if (json || format === 'json') await printJson(results.report);
  else if (format === 'table') await print(renderRun(results, all));
  else for await (const chunk of chunksOf(FORMATS[format](results))) await write(chunk);
}

export async function run([name = '']: string[], flags: ReportFlags): Promise<number> {
  if (existsSync(name) || name === '-' || /[./\\]/.test(name)) {
    await reportRun(await exportedResults(isFolder(name) ? join(name, 'run.jsonl') : name), flags);
    return EXIT.done;
  }
  await withStore({}, async (store) => {
    const stored = await runsIn(store).findRun(name);
    await (stored.audit
      ? reportAudit(store, stored, flags)
      : reportRun(await storedResults(store, stored), flags));
  });
  return EXIT.done;
}
