import { resolve } from 'node:path';
import { CONFIG_FILE, findConfig } from '../../../config/index.ts';
import { homeOf, readEnvironment } from '../../../util/files/index.ts';
import { checkClients } from './check-clients.ts';
import { checkGateway, serverUrlOf } from './check-gateway.ts';
import { checkModeVariable, checkPolicy } from './check-policy.ts';
import { checkApproverSecrets, checkHome, type StoreCheck } from './check-state.ts';
import { type Check, type Finding, finding, findingOf } from './result.ts';

export interface DoctorOptions {
  config?: string;
  home?: string;
  url?: string;
}

const NO_POLICY = finding(
  'ok',
  CONFIG_FILE,
  `There is no ${CONFIG_FILE} here, so the defaults apply, in balanced mode.`,
  'To draft one, run: mantlet init',
);

/** The working folder's policy, or what there is to say in its place. */
function policyHere(): { file?: string; findings: Finding[] } {
  try {
    const file = findConfig();
    return { file, findings: file === undefined ? [NO_POLICY] : [] };
  } catch (error) {
    return { findings: [findingOf(error, CONFIG_FILE)] };
  }
}

/** Only reads files, and asks `mantlet serve` for its health. The policies and folders of proxies are checked too. */
export async function diagnose(
  { config, home, url }: DoctorOptions,
  checkStore: StoreCheck,
): Promise<Check[]> {
  const environment = await readEnvironment();
  const homes = new Set([resolve(home ?? homeOf(environment))]);
  const policies = new Map<string, Awaited<ReturnType<typeof checkPolicy>>>();
  const modeOf = async (file: string): Promise<string | undefined> => {
    if (!policies.has(file)) policies.set(file, await checkPolicy(file));
    return policies.get(file)?.mode;
  };

  const { file, findings: inPlaceOfPolicy } =
    config === undefined ? policyHere() : { file: config, findings: [] };
  const policy = resolve(file ?? CONFIG_FILE);
  if (file !== undefined) await modeOf(policy);
  const server = serverUrlOf(url, environment, policies.get(policy)?.port);
  const mcp = await checkClients({ environment, modeOf, onHome: (folder) => homes.add(folder) });
  const inArea = (area: Check['area'], findings: Finding[]): Check[] =>
    findings.map((each) => ({ area, ...each }));
  return [
    ...inArea('policy', [
      ...inPlaceOfPolicy,
      ...[...policies.values()].flatMap(({ findings }) => findings),
      ...checkModeVariable(environment.MANTLET_MODE),
    ]),
    ...inArea('mcp', mcp),
    ...inArea('gateway', await checkGateway(server, environment)),
    ...inArea('state', [
      ...(await Promise.all([...homes].map((each) => checkHome(each, checkStore)))).flat(),
      ...checkApproverSecrets(environment),
    ]),
  ];
}
