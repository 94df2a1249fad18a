import { statSync } from 'node:fs';
import { loadConfig } from '../../../config/index.ts';
import type { ResolvedPolicy } from '../../../guard/index.ts';
import { parseYaml, readText, SIZE_LIMITS } from '../../../util/files/index.ts';
import { MantletError } from '../../../util/index.ts';

/** Each entry is matched against each word of a call, and some clients run a call whose hook takes too long. */
const LIMITS = { kilobytes: 64, entries: 1000, entryLength: 1000 };

function limitError(file: string, excess: string): MantletError {
  return new MantletError(`${file} has ${excess}, which is the limit for a policy that is not trusted.`, {
    hint: 'Shorten it, or read it and run `mantlet hook trust` in its folder.',
  });
}

/** Each key and list item, with aliases expanded. */
function* entriesIn(value: unknown): Generator<string> {
  if (typeof value !== 'object' || value === null) return;
  for (const [key, inner] of Object.entries(value)) {
    yield typeof inner === 'string' ? key + inner : key;
    yield* entriesIn(inner);
  }
}

/** Reads a policy that anyone may have written. Its errors may quote it. */
export async function loadUntrustedPolicy(file: string): Promise<ResolvedPolicy> {
  const stats = statSync(file);
  // A repository can make it a link to a device, which would never end.
  if (!stats.isFile()) throw new MantletError(`${file} is not a regular file.`);
  if (stats.size > LIMITS.kilobytes * 1000) throw limitError(file, `over ${LIMITS.kilobytes} kB`);
  let count = 0;
  for (const entry of entriesIn(parseYaml(file, await readText(file, SIZE_LIMITS.yaml)).value)) {
    if (++count > LIMITS.entries) throw limitError(file, `over ${LIMITS.entries} keys and list items`);
    if (entry.length > LIMITS.entryLength)
      throw limitError(file, `an entry of over ${LIMITS.entryLength} characters`);
  }
  return (await loadConfig(file)).guard;
}
