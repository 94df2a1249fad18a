import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  REPORT_FORMATS,
  type RunResults,
  readExportedResults,
  renderReport,
  storedResults,
  writeFolder,
} from '../../bench/index.ts';
import { isFolder } from '../../util/files/index.ts';
import { findRunOrAudit, reportAudit } from '../audit/stored-audits.ts';
import { EXIT } from '../exit-codes.ts';
import { log, print, printJson, write } from '../terminal.ts';
import { withStore } from '../with-store.ts';
import { renderRun } from './render/run-report.ts';

interface ReportFlags {
  format: 'table' | 'json' | keyof typeof REPORT_FORMATS;
  json?: boolean;
  all?: boolean;
  out?: string;
}

async function reportRun(results: RunResults, { format, json, all, out }: ReportFlags): Promise<void> {
  if (out) {
    await writeFolder(out, results);
    log(`Wrote ${join(out, REPORT_FORMATS.html.file)}.`);
  } else if (json || format === 'json') await printJson(results.report);
  else if (format === 'table') await print(renderRun(results, all));
  else for await (const chunk of renderReport(REPORT_FORMATS[format], results)) await write(chunk);
}

export async function run([name = '']: string[], flags: ReportFlags): Promise<number> {
  if (existsSync(name) || name === '-' || /[./\\]/.test(name)) {
    const file = isFolder(name) ? join(name, REPORT_FORMATS.jsonl.file) : name;
    await reportRun(await readExportedResults(file), flags);
    return EXIT.done;
  }
  await withStore({}, async (store) => {
    const found = await findRunOrAudit(store, name);
    if ('audit' in found) await reportAudit(store, found.id, flags);
    else await reportRun(await storedResults(store, found), flags);
  });
  return EXIT.done;
}
