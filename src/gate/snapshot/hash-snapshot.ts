import { createHash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { canonicalJson } from '../../util/index.ts';
import type { Snapshot } from './snapshot.ts';

const TRIALS_IN_A_TURN = 200;

/** The same as `hashOf(snapshot)`, but other work can run meanwhile: a server's guard answers from this thread. */
export async function hashInTurns(snapshot: Snapshot): Promise<string> {
  const hash = createHash('sha256').update('[');
  for (const [index, run] of snapshot.entries()) {
    // No value can hold this key, since the quotes inside a string are escaped.
    const [before, after] = canonicalJson({ ...run, trials: [] }).split('"trials":[]');
    hash.update(`${index > 0 ? ',' : ''}${before}"trials":[`);
    for (let start = 0; start < run.trials.length; start += TRIALS_IN_A_TURN) {
      const trials = canonicalJson(run.trials.slice(start, start + TRIALS_IN_A_TURN));
      hash.update(`${start > 0 ? ',' : ''}${trials.slice(1, -1)}`);
      await setImmediate();
    }
    hash.update(`]${after}`);
  }
  return `sha256:${hash.update(']').digest('hex')}`;
}
