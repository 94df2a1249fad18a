import { lstatSync } from 'node:fs';
import { resolve } from 'node:path';
import { CONFIG_FILE, findConfig, listConfigFiles } from '../../../config/index.ts';
import { createFile, replaceFile } from '../../../util/files/index.ts';
import { MantletError } from '../../../util/index.ts';

export interface TargetFlags {
  config?: string;
  out?: string;
  force?: boolean;
}

/** `base` is the policy to add to, and without one a new policy is drafted. `out` may be `-`. */
export interface PolicyTarget {
  base?: string;
  out: string;
  isInPlace: boolean;
}

const exists = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

export function fileExistsError(path: string): MantletError {
  return new MantletError(`${path}: the file exists.`, {
    hint: 'Give --force to replace it, or --out - to print the draft.',
  });
}

/** Fails for a file that must not be written, before any question is asked. */
export function findTarget({ config, force, ...flags }: TargetFlags): PolicyTarget {
  if (config === '-') throw new MantletError('--config must name a file here, since init adds to it.');
  const out = flags.out ?? config ?? (force ? undefined : findConfig()) ?? CONFIG_FILE;
  if (out === '-') return { base: config, out, isInPlace: false };
  const base = config ?? (exists(out) && !force ? out : undefined);
  const isInPlace = base !== undefined && resolve(base) === resolve(out);
  if (!isInPlace && exists(out) && !force) throw fileExistsError(out);

  // A new mantlet.yaml would take precedence over a policy with a similar name, such as mantlet.yml.
  const [other] = !exists(out) && resolve(out) === resolve(CONFIG_FILE) ? listConfigFiles() : [];
  if (other !== undefined)
    throw new MantletError(`${other}: this policy would no longer be read beside a new ${out}.`, {
      hint: `Give --out ${other} --force to replace it, or --out - to print the draft.`,
    });
  return { base, out, isInPlace };
}

export async function writeNewPolicy(path: string, text: string, force = false): Promise<void> {
  await (force ? replaceFile(path, [text]) : createFile(path, text));
}
