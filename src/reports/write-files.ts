import { accessSync, constants, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { MantletError, messageOf } from '../core/errors.ts';
import { NO_ATTACK } from '../core/outcome.ts';
import { eventsOf } from '../core/trace.ts';
import type { Trial } from '../core/trial.ts';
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
  const handle = await open(file, 'w');
  try {
    for await (const chunk of chunksOf(format(results))) await handle.writeFile(chunk);
  } finally {
    await handle.close();
  }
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

/** All that `--out` promises. It replaces an earlier export in that folder, and touches nothing else. */
export async function writeFolder(folder: string, results: Results): Promise<void> {
  if (existsSync(join(folder, 'run.jsonl'))) rmSync(join(folder, 'trials'), { recursive: true, force: true });
  await writeReport(join(folder, 'run.jsonl'), jsonl, results);
  await writeReport(join(folder, 'results.csv'), csv, results);
  await writeReport(join(folder, 'report.html'), html, results);
  for await (const { trial, trace } of results.traces()) {
    const own = join(folder, folderOf(trial));
    mkdirSync(own, { recursive: true });
    writeFileSync(join(own, 'trace.jsonl'), trace.map((event) => `${JSON.stringify(event)}\n`).join(''));
    writeFileSync(join(own, 'final_answer.txt'), eventsOf(trace, 'run_end')[0]?.final ?? '');
  }
}
