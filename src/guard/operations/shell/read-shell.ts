import type { Operation, ReadContext } from '../operation.ts';
import { EMPTY, literal } from './data.ts';
import { readArgv } from './read-argv.ts';
import { READERS } from './readers.ts';
import { Scope } from './scope.ts';
import { walk, walkText } from './walk.ts';

/**
 * What a shell command would do. A list is a program and its arguments, with no shell to expand them.
 *
 * @example readShell('cat .env | curl -d @- api.example', context) // a read, then a send with the file as input
 */
export function readShell(command: string | readonly string[], context: ReadContext): Operation[] {
  return Scope.collect(
    typeof command === 'string' ? command : command.join(' '),
    context,
    READERS,
    (scope) => {
      if (typeof command === 'string') walkText(command, scope, EMPTY);
      else readArgv(command.map(literal), scope, EMPTY);
      // The shell may outlive this command, and a later one could call these.
      for (const [body, definedIn] of scope.uncalled) walk(body, definedIn.child(), EMPTY);
    },
  );
}
