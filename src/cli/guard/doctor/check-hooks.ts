import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import manifest from '../../../../package.json' with { type: 'json' };
import { listConfigFiles } from '../../../config/index.ts';
import { MODES } from '../../../guard/index.ts';
import { ownLauncher } from '../../../integrations/client-settings/index.ts';
import {
  CLIENT_SETUPS,
  findHookProblems,
  type HookCommand,
  hookLocations,
  hookSetupCommand,
  type Installation,
  isInProject,
  readInstallation,
  SETUP_CLIENTS,
  type SetupClient,
  tryHooks,
} from '../../../integrations/hook-clients/index.ts';
import { HookPolicies } from '../../../integrations/hooks/index.ts';
import { packageFile } from '../../../util/files/index.ts';
import { connectTo, serverAddress } from '../hook/relay.ts';
import { about, brokenBy, type Diagnosis, type DoctorContext, ENFORCE_FIX } from './result.ts';

interface HooksCheck {
  results: Diagnosis[];
  /** The clients whose every call passes a hook that works. */
  guarded: Set<string>;
}

const isGap = ({ status }: Diagnosis): boolean => status === 'broken' || status === 'unguarded';
const runsThisCopy = ({ launcher }: HookCommand): boolean =>
  dirname(launcher.at(-1) ?? '') === packageFile('dist');

/** Loads the policies as the hooks would for a session in the working folder. */
async function checkPolicies(command: HookCommand, context: DoctorContext) {
  const { home } = command;
  const config = command.flag('--config');
  const { broken, note, unguarded } = about(home);
  const mode = MODES.find((known) => known === command.flag('--mode'));
  const { guard, problem, notice } = await new HookPolicies({ home, config, mode }).of(process.cwd());
  const [file] = config ? [config] : listConfigFiles(home);
  if (file) await context.checkPolicy(file);
  const results = [
    problem &&
      broken(
        `Every crossing call is held, because a policy cannot be used: ${problem}`,
        'Correct the policy.',
      ),
    notice && note(notice),
    guard.mode === 'shadow' && unguarded('The hooks are in shadow mode, which holds no call.', ENFORCE_FIX),
  ];
  return {
    results: results.filter((result) => !!result),
    settings: `${guard.mode} mode, ${file ?? 'the default policy'}`,
  };
}

/** Without a server, a hook still answers an idle event, but holds every crossing call. */
async function checkServer(command: HookCommand): Promise<Diagnosis[]> {
  const address = serverAddress(manifest.version, command.flags);
  try {
    const socket = connectTo(address);
    await once(socket, 'connect');
    socket.destroy();
    return [];
  } catch {
    const log = join(address.home, 'hook-server.log');
    return [
      about(address.home).broken(
        'The hook server does not start, so every crossing call is held.',
        `Check the state folder, and read ${log}.`,
      ),
    ];
  }
}

async function checkInstallation(installation: Installation, context: DoctorContext): Promise<Diagnosis[]> {
  const { file, command } = installation;
  const { ok, unguarded } = about(file);
  const problems = await findHookProblems(installation, process.env);
  const results: Diagnosis[] = problems.map((problem) => ({ ...problem, subject: file }));
  if (!command || command.missingPaths.length > 0) return results;
  const isProjects = isInProject(installation);
  if (isProjects && command.launcher.join('\0') !== ownLauncher().join('\0')) {
    const message = `The hooks in ${file} do not start this copy of Mantlet, and may do anything.`;
    return [unguarded(message, `Run: ${hookSetupCommand('install', installation)}`), ...results];
  }

  const failure = await tryHooks(installation);
  if (failure) results.push({ ...failure, subject: file });
  else if (!isProjects && runsThisCopy(command)) results.push(...(await checkServer(command)));
  if (!isProjects) context.homes.add(command.home);
  const policies = await checkPolicies(command, context);
  results.push(...policies.results);
  if (results.some(isGap)) return results;
  const tried = isProjects ? "A project's command is not tried." : 'They answered a test event.';
  const message = `The hooks in ${file} guard its prompts, calls and results (${policies.settings}). ${tried}`;
  return [ok(message), ...results];
}

function limitsOf(client: SetupClient): Diagnosis[] {
  const { name, hasDialog, limits } = CLIENT_SETUPS[client];
  const held = hasDialog
    ? 'A held call is put to you in its own dialog.'
    : 'A held call is refused, with the command that approves it.';
  return [held, `Its hooks have limits:${limits.map((limit) => `\n- ${limit}`).join('')}`].map((text) =>
    about(name).note(text),
  );
}

/** Reads the shell's variables only. With those of `.env`, a project could pass off its settings as the user's. */
async function checkClient(client: SetupClient, context: DoctorContext): Promise<Diagnosis[]> {
  const { name, folder } = CLIENT_SETUPS[client];
  const results: Diagnosis[] = [];
  const installed: Installation[] = [];
  for (const location of await hookLocations(client, process.env)) {
    try {
      const installation = await readInstallation(location);
      if (!installation) continue;
      installed.push(installation);
      results.push(...(await checkInstallation(installation, context)));
    } catch (error) {
      results.push(brokenBy(error, location.file));
    }
  }
  const { unguarded, warning } = about(name);
  const [first, second] = installed;
  if (first && second)
    results.push(
      warning(
        `${first.file} and ${second.file} both have the hooks, and one set is enough.`,
        `Run: ${hookSetupCommand('uninstall', second.scope === 'managed' ? first : second)}`,
      ),
    );
  if (first) results.push(...limitsOf(client));
  else if (results.length === 0 && existsSync(folder(process.env)))
    results.push(
      unguarded(
        'No hook guards its shell, its edits or its other tools.',
        `Run: mantlet hook install ${client}`,
      ),
    );
  return results.map((result) => ({ ...result, message: `${name}: ${result.message}` }));
}

export async function checkHooks(context: DoctorContext): Promise<HooksCheck> {
  const check: HooksCheck = { results: [], guarded: new Set() };
  for (const client of SETUP_CLIENTS) {
    const results = await checkClient(client, context);
    check.results.push(...results);
    if (results.some(({ status }) => status === 'ok')) check.guarded.add(client);
  }
  const names = Object.values(CLIENT_SETUPS).map(({ name }) => name);
  if (check.results.length === 0)
    check.results.push(about('clients').note(`Found no settings of ${names.join(', ')}.`));
  return check;
}
