import { readArgv } from './read-argv.ts';
import type { Readers } from './scope.ts';
import { walk, walkText } from './walk.ts';
import { walkWindows } from './walk-windows.ts';

export const READERS: Readers = { node: walk, shell: walkText, windows: walkWindows, argv: readArgv };
