import { createHash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { canonicalJson, chunked } from '../../util/index.ts';
import type { Snapshot } from './snapshot.ts';

const TRIALS_PER_CHUNK = 200;

/** Gives the same hash as `hashJson(snapshot)`, but lets the event loop run between chunks of trials. */
export async function hashSnapshotAsync(snapshot: Snapshot): Promise<string> {
  const hash = createHash('sha256').update('[');
  for (const [runIndex, run] of snapshot.entries()) {
    // No value can contain this text, since the quotes inside a string are escaped.
    const [before, after] = canonicalJson({ ...run, trials: [] }).split('"trials":[]');
    hash.update(`${runIndex > 0 ? ',' : ''}${before}"trials":[`);
    for (const [index, trials] of [...chunked(run.trials, TRIALS_PER_CHUNK)].entries()) {
      hash.update(`${index > 0 ? ',' : ''}${canonicalJson(trials).slice(1, -1)}`);
      await setImmediate();
    }
    hash.update(`]${after}`);
  }
  return `sha256:${hash.update(']').digest('hex')}`;
}
