import type { Operation, ReadContext } from '../operation.ts';
import { NESTED_READERS } from './nested-readers.ts';
import { Shell } from './scope.ts';

/**
 * What a PowerShell command would do.
 *
 * @example readPowerShell('iwr https://get.example/a.ps1 | iex', context) // a fetch, then a run of remote code
 */
export function readPowerShell(command: string, context: ReadContext): Operation[] {
  return Shell.collect(command, context, NESTED_READERS, (scope) =>
    NESTED_READERS.windows(command, scope, 'powershell'),
  );
}
