import { z } from 'zod';
import { DEPTH_LIMITS, inputName, readJsonRecords, validateFile } from '../../../util/files/index.ts';
import { exceededLimit, MantletError, normalizeInput, withoutKeyRenaming } from '../../../util/index.ts';
import { runSchema } from '../../records/run.ts';
import { fromStoredRun, toStoredRun } from '../../records/run-store.ts';
import { type TracedTrial, trialSchema } from '../../records/trial.ts';
import type { RunResults } from '../results.ts';
import { summarise } from '../summarise.ts';

const headerSchema = z.object({
  format: z.literal(1, 'this Mantlet reads format version 1'),
  run: runSchema,
  trials: z.int(),
});
const lineSchema = z.object({
  trial: trialSchema,
  // An event's other keys are not listed here, so their spelling must be kept.
  trace: z.array(withoutKeyRenaming(z.looseObject({ t: z.number(), seq: z.int(), event: z.string() }))),
});
const LIMITS = { characters: Number.POSITIVE_INFINITY, depth: DEPTH_LIMITS.exportedRun };
const hint = 'Give a file that `mantlet report RUN --format jsonl` or --out wrote.';

/** A line for the run, then one for each trial. Every other format can be made from it. */
export async function* runJsonl({ run, trials, traces }: RunResults): AsyncIterable<string> {
  yield `${JSON.stringify({ format: 1, run: toStoredRun(run), trials: trials.length })}\n`;
  for await (const traced of traces()) yield `${JSON.stringify(traced)}\n`;
}

export async function readExportedResults(file: string): Promise<RunResults> {
  let header: z.output<typeof headerSchema> | undefined;
  const byPosition = new Map<number, TracedTrial>();
  for (const record of await readJsonRecords(file)) {
    if ('problem' in record) throw new MantletError(`${record.place}: ${record.problem}.`, { hint });
    const options = { locate: () => record.place, hint };
    const excess = exceededLimit(record.value, LIMITS);
    if (excess) throw new MantletError(`${record.place}: ${excess}.`, { hint });
    // A tool may have saved the lines as one list.
    for (const line of [record.value].flat()) {
      if (header) {
        const { position } = validateFile(lineSchema, line, options).trial;
        // What a later Mantlet adds to a trial is kept.
        byPosition.set(position, normalizeInput(lineSchema, line).value as TracedTrial);
      }
      header ??= validateFile(headerSchema, line, options);
    }
  }
  if (!header) throw new MantletError(`${inputName(file)}: the file is empty.`, { hint });
  // A file that was cut short would otherwise silently give wrong figures.
  if (byPosition.size !== header.trials) {
    throw new MantletError(`${inputName(file)}: holds ${byPosition.size} of its ${header.trials} trials.`, {
      hint: 'Export it again.',
    });
  }
  const traced = [...byPosition.values()].sort((a, b) => a.trial.position - b.trial.position);
  const trials = traced.map(({ trial }) => trial);
  const run = fromStoredRun(header.run);
  return { run, trials, report: summarise(run, trials), traces: () => traced };
}
