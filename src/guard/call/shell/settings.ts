import { SETTINGS } from '../programs/risky-settings.ts';
import { runFile, runText } from './run-code.ts';
import type { Scope } from './scope.ts';
import { type Data, EMPTY, join } from './shell-value.ts';
import { linkValue } from './values.ts';

const PRELOAD_FLAG = /(?:^|\s)(?:-r|--require|--import|--(?:experimental-)?loader|-javaagent)[\s=:]+(\S+)/;

export function assign(name: string, values: readonly Data[], scope: Scope): void {
  // A lowercase variable is the script's own, except for the proxies.
  if (/^[A-Z]|_proxy$|^npm_config/.test(name)) readSetting(name, join(values, ' '), scope);
  scope.variables.set(name, values);
}

/** Whether an entry of a search path is in the working folder, or stands for the entries that it had before. */
function isOwnFolder(folder: string, variable: string, scope: Scope): boolean {
  if (folder.replace(/[{}]/g, '') === `$${variable}`) return true;
  return !folder.includes('..') && (!/^[/~$]/.test(folder) || `${folder}/`.startsWith(`${scope.cwd}/`));
}

/** Adds what a variable or a `git -c` setting makes later programs do. */
export function readSetting(name: string, value: Data, scope: Scope): void {
  const use = value.text ? SETTINGS.find(([pattern]) => pattern.test(name))?.[1] : undefined;
  if (!use) return;
  const command = `${name}=${value.text}`;
  const call = { program: name, args: [], command, stdin: EMPTY, scope };
  const run = (text: string): void => {
    const file = { ...value, text };
    scope.add({ effect: 'run', name, command, values: [scope.path(file)], inputs: [] });
    runFile(file, undefined, call);
  };
  const preloaded = PRELOAD_FLAG.exec(value.text)?.[1];
  if (use === 'command')
    runText({ ...value, text: value.text.replace(/^[!|]+/, '') }, 'shell', call, scope.child());
  else if (use === 'link' && !/^(?:off$|direct$|unix:|npipe:)/.test(value.text))
    scope.add({ effect: 'fetch', name, command, values: [linkValue(value)], inputs: [] });
  else if (use === 'file' && value.text !== '/dev/null') run(value.text);
  else if (use === 'options' && preloaded?.startsWith('data:')) scope.unreadable(command);
  else if (use === 'options' && preloaded) run(preloaded);
  else if (use === 'folders') {
    const isRoutine = value.text.split(':').every((folder) => isOwnFolder(folder, name, scope));
    scope.add({ effect: 'run', name, command, values: [], inputs: [], isRoutine });
  } else if (use === 'unknown') scope.add({ effect: 'unknown', name, command, values: [], inputs: [] });
}
