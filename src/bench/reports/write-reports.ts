import {
  createReadStream,
  existsSync,
  mkdirSync,
  readdirSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { eventsOf } from '../../sessions/index.ts';
import { makeFolder } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';
import { NO_ATTACK } from '../records/outcome.ts';
import type { Trial } from '../records/trial.ts';
import { csv } from './formats/csv.ts';
import { html } from './formats/html.ts';
import { jsonl } from './formats/jsonl.ts';
import type { Results } from './results.ts';
import { writeReport } from './formats/all-formats.ts';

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
  makeFolder(folder);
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
