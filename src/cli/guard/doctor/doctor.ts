import { resolve } from 'node:path';
import { CONFIG_FILE, findConfig } from '../../../config/index.ts';
import { readEnvironment, stateFolderOf } from '../../../util/files/index.ts';
import { keysOf, plural } from '../../../util/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { colors, print, printableText, printJson } from '../../terminal.ts';
import { checkClients } from './check-clients.ts';
import { checkGateway, serverUrlOf } from './check-gateway.ts';
import { checkHooks } from './check-hooks.ts';
import { checkModeVariable, checkPolicy } from './check-policy.ts';
import { checkApproverSecrets, checkStateFolder } from './check-state.ts';
import { about, brokenBy, type Diagnosis, type PolicyCheck } from './result.ts';

type Flags = { config?: string; home?: string; url?: string; json?: boolean };

const HEADINGS = {
  policy: 'Policy',
  hooks: 'Coding agents',
  mcp: 'MCP servers',
  gateway: 'Gateway and API',
  state: 'State',
};
const STATUS_COLORS = {
  ok: 'green',
  note: 'dim',
  unguarded: 'yellow',
  warning: 'yellow',
  broken: 'red',
} as const;
const STATUS_WIDTH = 11;

type DoctorReport = Record<keyof typeof HEADINGS, Diagnosis[]>;

function linesOf({ status, message, fix }: Diagnosis): string[] {
  const [first = '', ...more] = message.split('\n').map(printableText);
  const below = [...more, ...(fix ? [colors.dim(printableText(fix))] : [])];
  const label = colors[STATUS_COLORS[status]](status.padEnd(STATUS_WIDTH));
  return [`  ${label}${first}`, ...below.map((line) => ' '.repeat(STATUS_WIDTH + 2) + line)];
}

function doctorLines(report: DoctorReport): string[] {
  const results = Object.values(report).flat();
  const count = (wanted: string): number => results.filter(({ status }) => status === wanted).length;
  return [
    ...keysOf(report).flatMap((area) => [colors.bold(HEADINGS[area]), ...report[area].flatMap(linesOf), '']),
    `${count('broken')} broken, ${count('unguarded')} unguarded, ${plural(count('warning'), 'warning')}.`,
  ];
}

/** The policies and state folders of the proxies and the hooks are checked too. */
async function diagnose({ config, home, url }: Flags): Promise<DoctorReport> {
  const environment = await readEnvironment();
  const homes = new Set([resolve(home ?? stateFolderOf(environment))]);
  const policy: Diagnosis[] = [];
  const checked = new Map<string, PolicyCheck>();
  async function checkOnce(file: string): Promise<PolicyCheck> {
    const check = checked.get(file) ?? (await checkPolicy(file));
    checked.set(file, check);
    return check;
  }

  let port: number | undefined;
  try {
    const file = config ?? findConfig();
    const noPolicy = `There is no ${CONFIG_FILE} here, so the defaults apply, in balanced mode.`;
    if (file === undefined) policy.push(about(CONFIG_FILE).ok(noPolicy, 'To draft one, run: mantlet init'));
    else port = (await checkOnce(resolve(file))).port;
  } catch (error) {
    policy.push(brokenBy(error, CONFIG_FILE));
  }
  const server = serverUrlOf(url, environment, port);
  const context = { environment, homes, checkPolicy: checkOnce };
  const hooks = await checkHooks(context);
  const mcp = await checkClients({ ...context, hooked: hooks.guarded });
  for (const { results } of checked.values()) policy.push(...results);
  policy.push(...checkModeVariable(environment.MANTLET_MODE));
  const gateway = await checkGateway(server, environment);
  const folders = await Promise.all([...homes].map(checkStateFolder));
  return {
    policy,
    hooks: hooks.results,
    mcp,
    gateway,
    state: [...folders.flat(), ...checkApproverSecrets(environment)],
  };
}

export async function run(_args: string[], flags: Flags): Promise<number> {
  const report = await diagnose(flags);
  const checks = Object.entries(report).flatMap(([area, results]) =>
    results.map((result) => ({ area, ...result })),
  );
  const ok = checks.every(({ status }) => status !== 'broken');
  await (flags.json ? printJson({ version: 1, ok, checks }) : print(...doctorLines(report)));
  return ok ? EXIT.done : EXIT.finding;
}
