import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { storedAudit } from '../../audit/audit-run.ts';
import { auditMarkdown } from '../../audit/bundle/summary.ts';
import { reportOf } from '../../audit/verdict/report.ts';
import type { Run } from '../../bench/records/run.ts';
import { runsIn } from '../../bench/records/run-store.ts';
import { csv } from '../../bench/reports/formats/csv.ts';
import { html } from '../../bench/reports/formats/html.ts';
import { jsonl } from '../../bench/reports/formats/jsonl.ts';
import { junit } from '../../bench/reports/formats/junit.ts';
import { markdown } from '../../bench/reports/formats/markdown.ts';
import { writeFolder } from '../../bench/reports/out-folder.ts';
import { exportedResults } from '../../bench/reports/read-export.ts';
import { type Results, storedResults } from '../../bench/reports/results.ts';
import { chunksOf } from '../../bench/reports/write-report.ts';
import type { Store } from '../../store/store.ts';
import { MantletError } from '../../util/errors.ts';
import { isFolder } from '../../util/files/read-file.ts';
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
