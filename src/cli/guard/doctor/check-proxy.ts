import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { findConfig } from '../../../config/index.ts';
import type { ProxiedServer } from '../../../integrations/mcp/index.ts';
import {
  type ClientConfig,
  type ConfiguredServer,
  expandVariables,
  type ProxyCommand,
  projectFolderOf,
  readInstalledServers,
  resolveServers,
  SwitchedOffError,
  setupCommand,
  UnsetVariableError,
} from '../../../integrations/mcp-clients/index.ts';
import type { Environment } from '../../../util/files/index.ts';
import { normalizeName } from '../../../util/index.ts';
import { about, brokenBy, type Diagnosis, ENFORCE_FIX } from './result.ts';

export interface DoctorContext {
  environment: Environment;
  /** Checks a policy, once however many proxies use it, and returns its mode if it is valid. */
  modeOf(policy: string): Promise<string | undefined>;
  /** The state folders that will be checked. */
  homes: Set<string>;
}

/** An unset variable is only a warning, since the client may have one that this shell lacks. */
function cannotStart(error: unknown, subject: string, label: string): Diagnosis {
  if (error instanceof SwitchedOffError) return about(subject).note(error.shortMessage);
  const { message, fix } = brokenBy(error, subject);
  if (error instanceof UnsetVariableError)
    return about(subject).warning(`${label} may not start: ${message}`, fix);
  return about(subject).broken(`${label} cannot start: ${message}`, fix);
}

/** Reads what an entry's `mantlet mcp` would read, and starts nothing. `heading` names the client and the scope. */
export async function checkProxy(
  { name, entry, proxy }: ConfiguredServer & { proxy: ProxyCommand },
  config: ClientConfig,
  heading: string,
  context: DoctorContext,
): Promise<Diagnosis[]> {
  const { file, installed } = config;
  const { broken, warning } = about(name);
  const own = Object.entries(entry.env ?? {}).map(([key, value]) => [key, value ?? undefined]);
  const environment: Environment = { ...context.environment, ...Object.fromEntries(own) };
  const label = `${heading}: the proxy "${name}"`;
  const reinstall = setupCommand('install', config);
  const isInstalled = name === installed?.name;
  const missing = (path: string): Diagnosis =>
    broken(
      `${label} cannot start: ${path} no longer exists.`,
      isInstalled ? `Run: ${reinstall}` : `Correct the entry in ${file}.`,
    );
  const pathOf = (flag: string): string | undefined => {
    const path = proxy.flag(flag);
    const folder = resolve(projectFolderOf(file), entry.cwd ?? '');
    return path && resolve(folder, expandVariables(path, { file, environment, location: label }));
  };

  const results = proxy.missingPaths.map(missing);
  if (proxy.isInNpxCache) {
    const fix = `Install its packed file or git URL with npm install --global, then run: ${reinstall}`;
    results.push(warning(`${label} runs from npx's temporary cache.`, fix));
  }
  let servers: ProxiedServer[] | undefined;
  let policy: string | undefined;
  let mode: string | undefined = 'balanced';
  try {
    const [serversFile, home] = [pathOf('--servers'), pathOf('--home')];
    // Without --ignore-folder, the proxy reads the policy of the folder in which its client starts it.
    const readsThisFolder = config.client === 'claude-code' && !proxy.flags.includes('--ignore-folder');
    policy = pathOf('--config') ?? (readsThisFolder ? findConfig() : undefined);
    policy &&= resolve(policy);
    if (home) context.homes.add(home);
    if (policy) mode = await context.modeOf(policy);
    if (mode === undefined) {
      const message = `${label} cannot start: its policy ${policy} is missing or invalid.`;
      results.push(broken(message, `Fix it, or run: ${reinstall} --config FILE`));
    }
    const hasMoved =
      serversFile && !existsSync(serversFile) && isInstalled && existsSync(installed.serversFile);
    if (hasMoved) results.push(missing(serversFile));
    else if (serversFile)
      servers = await resolveServers(await readInstalledServers(serversFile), environment);
  } catch (error) {
    results.push(cannotStart(error, name, label));
  }
  if (results.some(({ status }) => status === 'broken')) return results;

  mode = proxy.flag('--mode') ?? entry.env?.MANTLET_MODE ?? mode;
  const route = `the proxy "${name}" (${mode} mode, ${policy ?? 'no --config'})`;
  const leftOut: Diagnosis[] = [];
  for (const server of servers ?? [{ kind: 'inline', name } as const]) {
    const { ok, unguarded } = about(server.name);
    const subject = `${heading}: "${server.name}"`;
    if (server.kind === 'unusable')
      leftOut.push(cannotStart(server.error, server.name, `${subject}, behind the proxy "${name}",`));
    else if (normalizeName(mode ?? '') === 'shadow')
      results.push(unguarded(`${subject} passes ${route}, which holds no call.`, ENFORCE_FIX));
    else results.push(ok(`${subject} is guarded through ${route}.`));
  }
  return [...results, ...leftOut];
}
