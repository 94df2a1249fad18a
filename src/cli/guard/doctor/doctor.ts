import { resolve } from 'node:path';
import { CONFIG_FILE, findConfig } from '../../../config/index.ts';
import { readEnvironment, stateFolderOf } from '../../../util/files/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { print, printJson } from '../../terminal.ts';
import { checkClients } from './check-clients.ts';
import { checkGateway, serverUrlOf } from './check-gateway.ts';
import { checkModeVariable, checkPolicy } from './check-policy.ts';
import { checkApproverSecrets, checkStateFolder } from './check-state.ts';
import { type DoctorReport, doctorLines } from './render.ts';
import { about, brokenBy, type Diagnosis } from './result.ts';

type Flags = { config?: string; home?: string; url?: string; json?: boolean };

/** Only reads files, and asks `mantlet serve` for its health. The proxies' policies and state folders are checked too. */
async function diagnose({ config, home, url }: Flags): Promise<DoctorReport> {
  const environment = await readEnvironment();
  const homes = new Set([resolve(home ?? stateFolderOf(environment))]);
  const policy: Diagnosis[] = [];
  const checked = new Map<string, { mode?: string; port?: number }>();
  async function checkOnce(file: string) {
    if (!checked.has(file)) {
      const { results, ...settings } = await checkPolicy(file);
      checked.set(file, settings);
      policy.push(...results);
    }
    return checked.get(file);
  }

  let port: number | undefined;
  try {
    const file = config ?? findConfig();
    const noPolicy = `There is no ${CONFIG_FILE} here, so the defaults apply, in balanced mode.`;
    if (file === undefined) policy.push(about(CONFIG_FILE).ok(noPolicy, 'To draft one, run: mantlet init'));
    else port = (await checkOnce(resolve(file)))?.port;
  } catch (error) {
    policy.push(brokenBy(error, CONFIG_FILE));
  }
  const server = serverUrlOf(url, environment, port);
  const mcp = await checkClients({
    environment,
    homes,
    modeOf: async (file) => (await checkOnce(file))?.mode,
  });
  policy.push(...checkModeVariable(environment.MANTLET_MODE));
  const gateway = await checkGateway(server, environment);
  const folders = await Promise.all([...homes].map(checkStateFolder));
  return { policy, mcp, gateway, state: [...folders.flat(), ...checkApproverSecrets(environment)] };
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
