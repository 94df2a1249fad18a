import { toStoredRun } from '../../records/run.ts';
import type { RunResults } from '../results.ts';

/** A line for the run, then one for each trial. Every other format can be made from it. */
export async function* runJsonl({ run, trials, traces }: RunResults): AsyncIterable<string> {
  yield `${JSON.stringify({ format: 1, run: toStoredRun(run), trials: trials.length })}\n`;
  for await (const traced of traces()) yield `${JSON.stringify(traced)}\n`;
}
