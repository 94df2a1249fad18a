import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { findConfig } from '../../../config/index.ts';
import {
  deadPaths,
  expand,
  flagOf,
  isInNpxCache,
  type Listed,
  type ProxyCommand,
  readEntries,
  readServersFile,
  type Survey,
  SwitchedOffError,
  UnsetVariableError,
  wordsFor,
  workspaceOf,
} from '../../../integrations/mcp-clients/index.ts';
import type { Environment } from '../../../util/files/index.ts';
import { plainName } from '../../../util/index.ts';
import { type Finding, finding, findingOf } from './result.ts';

export interface ProxyContext {
  survey: Survey;
  /** Names the client and scope at the start of a line. */
  where: string;
  environment: Environment;
  /** Has a policy checked, once however many proxies use it, and gives its mode if it is valid. */
  modeOf(policy: string): Promise<string | undefined>;
  /** Has a state folder checked. */
  onHome(folder: string): void;
}

/** Of a server that the proxy leaves out. The client may have a variable that this shell lacks. */
function leftOut(error: unknown, subject: string, label: string): Finding {
  if (error instanceof SwitchedOffError) return finding('note', subject, error.shortMessage);
  const isUnsure = error instanceof UnsetVariableError;
  const { message, ...problem } = findingOf(error, subject, isUnsure ? 'warning' : 'broken');
  return { ...problem, message: `${label} ${isUnsure ? 'may not' : 'cannot'} start: ${message}` };
}

/** Looks at an entry that starts `mantlet mcp` as that command would, short of starting anything. */
export async function checkProxy(
  server: Listed,
  proxy: ProxyCommand,
  context: ProxyContext,
): Promise<Finding[]> {
  const { survey, where } = context;
  const { file } = survey.site;
  const { name, entry } = server;
  const own = Object.entries(entry.env ?? {}).map(([key, value]) => [key, value ?? undefined]);
  const environment: Environment = { ...context.environment, ...Object.fromEntries(own) };
  const label = `${where}: the proxy "${name}"`;
  const again = `mantlet mcp install ${wordsFor(survey.site)}`;
  const repair = name === survey.installed?.name ? `Run: ${again}` : `Correct the entry in ${file}.`;
  const pathOf = (flag: string): string | undefined => {
    const path = flagOf(proxy, flag);
    return (
      path && resolve(workspaceOf(file), entry.cwd ?? '', expand(path, { file, environment, place: label }))
    );
  };

  const findings = deadPaths(proxy).map((path) =>
    finding('broken', name, `${label} cannot start: ${path} no longer exists.`, repair),
  );
  if (isInNpxCache(proxy)) {
    const fix = `Install its packed file or git URL with npm install --global, then run: ${again}`;
    findings.push(finding('warning', name, `${label} runs from npx's temporary cache.`, fix));
  }
  let names = [name];
  const others: Finding[] = [];
  let policy: string | undefined;
  let mode: string | undefined = 'balanced';
  try {
    const [servers, home] = [pathOf('--servers'), pathOf('--home')];
    // Without the flag, the proxy reads the policy of the folder in which its client starts it.
    const startsHere = survey.site.client === 'claude-code' && !proxy.flags.includes('--ignore-folder');
    const file = pathOf('--config');
    const local = file === undefined && startsHere ? findConfig() : undefined;
    policy = file ?? (local && resolve(local));
    if (home) context.onHome(home);
    if (policy) mode = await context.modeOf(policy);
    if (mode === undefined) {
      const message = `${label} cannot start: its policy ${policy} is missing or invalid.`;
      findings.push(finding('broken', name, message, `Mend it, or run: ${again} --config FILE`));
    }
    const moved = name === survey.installed?.name ? survey.installed.serversFile : undefined;
    if (servers && !existsSync(servers) && moved && existsSync(moved)) {
      findings.push(finding('broken', name, `${label} cannot start: ${servers} no longer exists.`, repair));
    } else if (servers) {
      await readServersFile(servers);
      const entries = await readEntries(servers, environment);
      names = entries.flatMap((each) => (each.kind === 'unusable' ? [] : each.name));
      for (const each of entries)
        if (each.kind === 'unusable')
          others.push(
            leftOut(each.error, each.name, `${where}: "${each.name}", behind the proxy "${name}",`),
          );
    }
  } catch (error) {
    findings.push(leftOut(error, name, label));
  }
  if (findings.some(({ status }) => status === 'broken')) return findings;

  mode = flagOf(proxy, '--mode') ?? entry.env?.MANTLET_MODE ?? mode;
  const how = `the proxy "${name}" (${mode} mode, ${policy ?? 'no --config'})`;
  const lineFor = (each: string): Finding =>
    plainName(mode ?? '') === 'shadow'
      ? finding(
          'unguarded',
          each,
          `${where}: "${each}" passes ${how}, which holds no call.`,
          'Use balanced or strict mode.',
        )
      : finding('ok', each, `${where}: "${each}" is guarded through ${how}.`);
  return [...findings, ...names.map(lineFor), ...others];
}
