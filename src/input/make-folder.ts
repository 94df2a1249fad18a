import { accessSync, constants, mkdirSync } from 'node:fs';
import { MantletError, messageOf } from '../core/errors.ts';
import { fullDiskFault } from '../core/faults.ts';

/** Makes sure of a folder that can be written to, and gives the topmost one that it had to make. */
export function makeFolder(folder: string): string | undefined {
  try {
    const first = mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
    return first;
  } catch (cause) {
    throw (
      fullDiskFault(cause, folder) ??
      new MantletError(`Cannot write to ${folder}: ${messageOf(cause)}.`, {
        hint: 'Name another folder.',
        cause,
      })
    );
  }
}
