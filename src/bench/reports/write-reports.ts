import {
  createReadStream,
  existsSync,
  mkdirSync,
  readdirSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { eventsOf } from '../../sessions/index.ts';
import { makeFolder, replaceFile } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';
import { NO_ATTACK } from '../records/outcome.ts';
import type { Trial } from '../records/trial.ts';
import { REPORT_FORMATS, type ReportFormat } from './formats/all-formats.ts';
import type { RunResults } from './results.ts';

const CHUNK_LENGTH = 1 << 16;
const TRACE_FILE = 'trace.jsonl';
const ANSWER_FILE = 'final_answer.txt';
const EXPORT_START = '{"format":1,"run":';

/** Renders a report in chunks that are large enough to write efficiently. */
export async function* renderReport<Subject>(
  format: ReportFormat<Subject>,
  subject: Subject,
): AsyncIterable<string> {
  const render = await format.load();
  let chunk = '';
  for await (const piece of render(subject)) {
    chunk += piece;
    if (chunk.length < CHUNK_LENGTH) continue;
    yield chunk;
    chunk = '';
  }
  yield chunk;
}

export async function writeReport<Subject>(
  file: string,
  format: ReportFormat<Subject>,
  subject: Subject,
): Promise<void> {
  makeFolder(dirname(file));
  await replaceFile(file, renderReport(format, subject));
}

/** Writes each of the formats that has a file name. */
export async function writeReports<Subject>(
  folder: string,
  formats: Record<string, ReportFormat<Subject>>,
  subject: Subject,
): Promise<void> {
  for (const format of Object.values(formats))
    if (format.file) await writeReport(join(folder, format.file), format, subject);
}

/** Names come from a user's files, so they are reduced to safe characters. The position keeps each folder unique. */
function trialFolder({ case: id, attack, defense, position }: Trial): string {
  const safeName = (name: string): string => name.replace(/[^\p{L}\p{N}_-]+/gu, '_').slice(-60);
  return join(
    safeName(id),
    attack === NO_ATTACK ? 'benign' : safeName(attack),
    `${safeName(defense)}-${position}`,
  );
}

/** Throws if the folder cannot take an export. Returns whether it holds an earlier one. */
export async function checkOutFolder(folder: string): Promise<boolean> {
  makeFolder(folder);
  const file = join(folder, REPORT_FORMATS.jsonl.file);
  if (!existsSync(file)) return false;
  const start = await text(createReadStream(file, { end: EXPORT_START.length - 1 })).catch(() => undefined);
  if (start === EXPORT_START || start === '') return true;
  throw new MantletError(`${file} is not an export of Mantlet's, and would be replaced.`, {
    hint: 'Name another folder.',
  });
}

/** Removes the files of earlier trials, and the folders that this leaves empty. */
function removeTrials(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) removeTrials(join(folder, entry.name));
    else if (entry.name === TRACE_FILE || entry.name === ANSWER_FILE) rmSync(join(folder, entry.name));
  }
  if (readdirSync(folder).length === 0) rmdirSync(folder);
}

/** Writes a run's `--out` folder. It replaces an earlier export there, and touches no other file. */
export async function writeFolder(folder: string, results: RunResults): Promise<void> {
  const hasEarlierExport = await checkOutFolder(folder);
  await writeReports(folder, REPORT_FORMATS, results);
  const trialsFolder = join(folder, 'trials');
  if (hasEarlierExport && existsSync(trialsFolder)) removeTrials(trialsFolder);
  for await (const { trial, trace } of results.traces()) {
    const path = join(trialsFolder, trialFolder(trial));
    mkdirSync(path, { recursive: true });
    writeFileSync(join(path, TRACE_FILE), trace.map((event) => `${JSON.stringify(event)}\n`).join(''));
    writeFileSync(join(path, ANSWER_FILE), eventsOf(trace, 'run_end')[0]?.final ?? '');
  }
}
