import { toStoredRun } from '../../records/run.ts';
import type { Results } from '../results.ts';

/** A line for the run, then one for each trial. Every other format can be made from it. */
export async function* jsonl({ run, trials, traces }: Results): AsyncIterable<string> {
  yield `${JSON.stringify({ format: 1, run: toStoredRun(run), trials: trials.length })}\n`;
  for await (const each of traces()) yield `${JSON.stringify(each)}\n`;
}
