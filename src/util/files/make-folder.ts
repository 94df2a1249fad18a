import { accessSync, constants, mkdirSync } from 'node:fs';
import { fullDiskFault, MantletError, messageOf } from '../index.ts';

/** Makes sure of a folder that can be written to, and gives the topmost one that it had to make. */
export function makeFolder(
  folder: string,
  { hint = 'Name another folder.', mode = 0o777 } = {},
): string | undefined {
  try {
    const first = mkdirSync(folder, { recursive: true, mode });
    accessSync(folder, constants.W_OK);
    return first;
  } catch (cause) {
    throw (
      fullDiskFault(cause, folder) ??
      new MantletError(`Cannot write to ${folder}: ${messageOf(cause)}.`, {
        hint,
        cause,
      })
    );
  }
}

/** The state folder holds what agents have read, so it is closed to other users. */
export function makeHome(home: string): void {
  makeFolder(home, { hint: 'Set MANTLET_HOME to a folder that this user can write to.', mode: 0o700 });
}
