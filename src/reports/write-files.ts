import {
  accessSync,
  constants,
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
import { MantletError, messageOf } from '../core/errors.ts';
import { NO_ATTACK } from '../core/outcome.ts';
import { eventsOf } from '../core/trace.ts';
import type { Trial } from '../core/trial.ts';
import { replaceFile } from '../input/write-file.ts';
import { csv } from './formats/csv.ts';
import { html } from './formats/html.ts';
import { jsonl } from './formats/jsonl.ts';
import type { Format, Results } from './results.ts';

const CHUNK = 1 << 16;

/** Joins small pieces, so that each write is worth its cost. */
export async function* chunksOf(pieces: ReturnType<Format>): AsyncIterable<string> {
  let chunk = '';
  for await (const piece of pieces) {
    chunk += piece;
    if (chunk.length < CHUNK) continue;
    yield chunk;
    chunk = '';
  }
  yield chunk;
}

export function prepareFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
  } catch (cause) {
    throw new MantletError(`Cannot write to ${folder}: ${messageOf(cause)}.`, {
      hint: 'Name another folder.',
      cause,
    });
  }
}

export async function writeReport(file: string, format: Format, results: Results): Promise<void> {
  prepareFolder(dirname(file));
  await replaceFile(file, chunksOf(format(results)));
}

/** A name from a user's file cannot lead anywhere, and the position keeps two trials apart. */
function folderOf({ case: id, attack, defense, position }: Trial): string {
  const plain = (name: string): string => name.replace(/[^\p{L}\p{N}_-]+/gu, '_').slice(-60);
  return join(
    'trials',
    plain(id),
    attack === NO_ATTACK ? 'benign' : plain(attack),
    `${plain(defense)}-${position}`,
  );
}

const TRIAL_FILES = ['trace.jsonl', 'final_answer.txt'] as const;
const EXPORT_START = '{"format":1,"run":';

/** Whether the folder holds an earlier export. Throws if it cannot take a new one. */
export async function checkOutFolder(folder: string): Promise<boolean> {
  prepareFolder(folder);
  const file = join(folder, 'run.jsonl');
  if (!existsSync(file)) return false;
  const start = await text(createReadStream(file, { end: EXPORT_START.length - 1 })).catch(() => undefined);
  if (start === EXPORT_START || start === '') return true;
  throw new MantletError(`${file} is not an export of Mantlet's, and would be replaced.`, {
    hint: 'Name another folder.',
  });
}

/** Removes the files of trials, and the folders that this leaves empty. */
function removeTrials(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) removeTrials(join(folder, entry.name));
    else if (TRIAL_FILES.some((name) => name === entry.name)) rmSync(join(folder, entry.name));
  }
  if (readdirSync(folder).length === 0) rmdirSync(folder);
}

/** All that `--out` promises. It replaces an earlier export in that folder, and touches nothing else. */
export async function writeFolder(folder: string, results: Results): Promise<void> {
  const hasOlder = await checkOutFolder(folder);
  // First, since all the rest can be made again from it.
  await writeReport(join(folder, 'run.jsonl'), jsonl, results);
  if (hasOlder && existsSync(join(folder, 'trials'))) removeTrials(join(folder, 'trials'));
  await writeReport(join(folder, 'results.csv'), csv, results);
  await writeReport(join(folder, 'report.html'), html, results);
  for await (const { trial, trace } of results.traces()) {
    const own = join(folder, folderOf(trial));
    mkdirSync(own, { recursive: true });
    writeFileSync(join(own, TRIAL_FILES[0]), trace.map((event) => `${JSON.stringify(event)}\n`).join(''));
    writeFileSync(join(own, TRIAL_FILES[1]), eventsOf(trace, 'run_end')[0]?.final ?? '');
  }
}
