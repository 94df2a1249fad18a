import { RISKY_SETTINGS } from '../programs/risky-settings.ts';
import { runFile, runText } from './run-code.ts';
import type { Shell } from './scope.ts';
import { EMPTY, join, type ShellValue } from './shell-value.ts';
import { linkValue } from './values.ts';

const PRELOAD_FLAG = /(?:^|\s)(?:-r|--require|--import|--(?:experimental-)?loader|-javaagent)[\s=:]+(\S+)/;

export function assign(name: string, values: readonly ShellValue[], scope: Shell): void {
  // A lowercase variable is the script's own, except for the proxies.
  if (/^[A-Z]|_proxy$|^npm_config/.test(name)) readSetting(name, join(values, ' '), scope);
  scope.variables.set(name, values);
}

/** Whether an entry of a search path is in the working folder, or is the variable's earlier value. */
function isOwnFolder(folder: string, variable: string, scope: Shell): boolean {
  if (folder.replace(/[{}]/g, '') === `$${variable}`) return true;
  return !folder.includes('..') && (!/^[/~$]/.test(folder) || `${folder}/`.startsWith(`${scope.cwd}/`));
}

/** Adds what a variable or a `git -c` setting makes later programs do. */
export function readSetting(name: string, value: ShellValue, scope: Shell): void {
  const use = value.text ? RISKY_SETTINGS.find(([pattern]) => pattern.test(name))?.[1] : undefined;
  if (!use) return;
  const command = `${name}=${value.text}`;
  const call = { program: name, args: [], command, stdin: EMPTY, scope };
  const run = (text: string): void => {
    const file = { ...value, text };
    scope.add({ effect: 'run', name, command, values: [scope.path(file)] });
    runFile(file, undefined, call);
  };
  const preloaded = PRELOAD_FLAG.exec(value.text)?.[1];
  if (use === 'command') runText({ ...value, text: value.text.replace(/^[!|]+/, '') }, 'shell', call);
  else if (use === 'link' && !/^(?:off$|direct$|unix:|npipe:)/.test(value.text))
    scope.add({ effect: 'fetch', name, command, values: [linkValue(value)] });
  else if (use === 'file' && value.text !== '/dev/null') run(value.text);
  else if (use === 'options' && preloaded?.startsWith('data:')) scope.unreadable(command);
  else if (use === 'options' && preloaded) run(preloaded);
  else if (use === 'folders') {
    const isRoutine = value.text.split(':').every((folder) => isOwnFolder(folder, name, scope));
    scope.add({ effect: 'run', name, command, isRoutine });
  } else if (use === 'unknown') scope.add({ effect: 'unknown', name, command });
}
