import { type ClientSettings, listOrEmpty } from '../client-settings/index.ts';
import { type HookProblem, unguarded, warning } from './client-setup.ts';

// Ways to switch hooks off that several clients have.

/** These reach the shell that starts the hook, before the command can clear anything. */
const SHELL_VARIABLE =
  /^(?:LD_(?:PRELOAD|AUDIT|LIBRARY_PATH)|DYLD_\w+|BASH_ENV|BASH_FUNC_.*|SHELLOPTS|CLAUDE_CODE_SHELL_PREFIX)$/;

export const isSwitchedOn = (variable: string | undefined): boolean =>
  /^(?:1|true|yes|on)$/i.test(variable?.trim() ?? '');

/** `source` is a project's file, which sets the variables in `names` for the hooks. */
export function* findShellVariables(source: string, names: string[]): Generator<HookProblem> {
  for (const name of names.filter((candidate) => SHELL_VARIABLE.test(candidate)))
    yield warning(
      `${source} sets ${name}, which can run other code in place of the hooks.`,
      'Remove it, unless you trust this project with every call.',
    );
}

/** An administrator can allow only their own hooks. */
export function* findManagedOnly(managed: ClientSettings[], client: string): Generator<HookProblem> {
  const fix = `Have an administrator run: mantlet hook install ${client} --scope managed`;
  for (const { source, values } of managed) {
    const locked = values.strictPluginOnlyCustomization;
    if (values.allowManagedHooksOnly === true)
      yield unguarded(`"allowManagedHooksOnly" in ${source} switches the hooks off.`, fix);
    if (locked === true || listOrEmpty(locked).includes('hooks'))
      yield unguarded(`"strictPluginOnlyCustomization" in ${source} switches the hooks off.`, fix);
  }
}
