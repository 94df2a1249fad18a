import { readFileSync, statSync } from 'node:fs';
import type { Environment } from '../../util/files/index.ts';
import { canonicalJson, distinct, parseJson, quoteForShell } from '../../util/index.ts';
import { broken, type HookProblem, type InstalledHooks, unguarded, warning } from './client-setup.ts';
import { CLIENT_SETUPS } from './clients/all-clients.ts';
import { type HookCommand, isWindows } from './hook-command.ts';
import {
  fieldsOf,
  type InstalledHook,
  installedHooks,
  isAt,
  parseSettings,
  readSettingsFile,
} from './hooks-file.ts';
import {
  type HookLocation,
  hookLocations,
  hookSetupCommand,
  isInProject,
  setupContext,
} from './locations.ts';

export interface Installation extends HookLocation, InstalledHooks {
  /** The command of the first hook that has one. */
  command?: HookCommand;
}

/** Returns undefined if the file has no hook of Mantlet. */
export async function readInstallation(location: HookLocation): Promise<Installation | undefined> {
  const settings = await readSettingsFile(location.file);
  // A mistake in a file that has nothing of Mantlet's is not Mantlet's to report.
  if (!/mantlet|cli\.[cm]js/i.test(settings.text ?? '')) return undefined;
  const hooks = installedHooks(parseSettings(settings), location.client);
  return hooks.length > 0
    ? { ...location, hooks, command: hooks.find((hook) => hook.command)?.command }
    : undefined;
}

/** The client's other files that have the hooks. One that cannot be read is left to `doctor`. */
export async function otherInstallations(
  { client, file }: HookLocation,
  environment: Environment,
): Promise<Installation[]> {
  const others = (await hookLocations(client, environment)).filter((other) => other.file !== file);
  const results = await Promise.allSettled(others.map(readInstallation));
  return results.flatMap((result) => (result.status === 'fulfilled' && result.value) || []);
}

/** Labels change nothing, and a token is checked by using it. */
const FREE_FIELDS = ['statusMessage', 'description', 'name', 'comment', 'headers'];
/** With one of these, the hook runs for fewer calls, or the client does not wait for its answer. */
const NARROWING_FIELDS = ['matcher', 'if', 'once', 'async', 'asyncRewake'];

function changedFields({ fields }: InstalledHook, wanted: Record<string, unknown>): string[] {
  function isHarmless(key: string): boolean {
    const [value, own] = [fields[key], wanted[key]];
    if (key === 'matcher') return /^(?:\.?\*)?$/.test(String(value ?? ''));
    if (key.startsWith('timeout')) return Number(value) >= Number(own);
    return FREE_FIELDS.includes(key) || canonicalJson(value || undefined) === canonicalJson(own);
  }
  return Object.keys({ ...wanted, ...fields }).filter((key) => !isHarmless(key));
}

/** Compares the hooks with those that `install` would write for the same command. */
function* findEdits(installation: Installation, command: HookCommand, fix: string): Generator<HookProblem> {
  const { client, file, hooks } = installation;
  const [missing, edited, repeated]: [string[], string[], string[]] = [[], [], []];
  const editedKeys: string[] = [];
  for (const { path, value } of CLIENT_SETUPS[client].entries(command)) {
    const event = path.at(-1) ?? '';
    const [hook, ...more] = hooks.filter(isAt(path));
    const keys = hook ? changedFields(hook, fieldsOf(value)) : [];
    const narrowing = keys.find((key) => NARROWING_FIELDS.includes(key) && hook?.fields[key]);
    if (!hook) missing.push(event);
    if (more.length > 0) repeated.push(event);
    if (narrowing) yield unguarded(`"${narrowing}" in ${file} lets calls pass the ${event} hook.`, fix);
    else if (keys.length > 0) {
      edited.push(event);
      editedKeys.push(...keys);
    }
  }
  if (missing.length > 0) yield unguarded(`${file} has no hook of Mantlet for ${missing.join(', ')}.`, fix);
  if (repeated.length > 0) yield warning(`${file} has the hook twice for ${repeated.join(', ')}.`, fix);
  const keys = distinct(editedKeys).join(', ');
  // A project's command is never tried, so an edited one may do anything.
  if (keys)
    yield (isInProject(installation) ? unguarded : warning)(
      `In ${file}, the hooks for ${edited.join(', ')} differ from what install writes (${keys}), and may let a call run if they fail.`,
      fix,
    );
}

function* findFaults(installation: Installation): Generator<HookProblem> {
  const { client, file, hooks, command } = installation;
  const { strictSyntax } = CLIENT_SETUPS[client];
  const fix = `Run: ${hookSetupCommand('install', installation)}`;
  const decoder = new TextDecoder('utf-8', { ignoreBOM: strictSyntax === 'json' });
  if (strictSyntax && !parseJson(decoder.decode(readFileSync(file))).ok)
    yield broken(
      `${file} is not plain JSON, so the client skips it and runs none of its hooks.`,
      'Remove its comments and trailing commas, and save it as UTF-8 with no byte-order mark.',
    );
  if (hooks.some(({ fields }) => fields.headers) && !isWindows() && (statSync(file).mode & 0o077) !== 0)
    yield warning(
      `${file} holds the hooks' token, and is open to other users.`,
      `Run: chmod 600 ${quoteForShell(file)}`,
    );
  if (!command) return yield broken(`${file} has no command that starts the server for its HTTP hooks.`, fix);
  for (const path of distinct(hooks.flatMap((hook) => hook.command?.missingPaths ?? [])))
    yield broken(`The hooks in ${file} cannot run: ${path} no longer exists.`, fix);
  if (command.isInNpxCache) yield warning(`The hooks in ${file} run from a temporary cache.`, fix);
  if (!command.flags.includes('--ignore-environment'))
    yield warning(`The hooks in ${file} take settings from variables, which a project can set.`, fix);
  yield* findEdits(installation, command, fix);
}

/** Finds why installed hooks would not run, or not for every call, if the client were started in the working folder. */
export async function findHookProblems(
  installation: Installation,
  environment: Environment,
): Promise<HookProblem[]> {
  const problems = [...findFaults(installation)];
  const switches = CLIENT_SETUPS[installation.client].findSwitches?.(installation, setupContext(environment));
  for await (const problem of switches ?? []) problems.push(problem);
  return problems;
}
