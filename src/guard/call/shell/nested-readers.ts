import { readArgv } from './read-argv.ts';
import type { NestedReaders } from './scope.ts';
import { walk, walkText } from './walk.ts';
import { walkWindows } from './walk-windows.ts';

export const NESTED_READERS: NestedReaders = {
  node: walk,
  shell: walkText,
  windows: walkWindows,
  argv: readArgv,
};
