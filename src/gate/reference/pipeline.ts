import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { runStoreOf } from '../../bench/index.ts';
import { isSameJson, readOrCreateKey, type Verification, verificationProblems } from '../../signing/index.ts';
import { openStore, secretFile } from '../../store/index.ts';
import { type Environment, replaceFile } from '../../util/files/index.ts';
import { MantletError, plural, UnavailableError } from '../../util/index.ts';
import { exportReleaseBundle } from '../bundle/build-bundle.ts';
import { verifyEvidenceFolder } from '../bundle/verify/verify-evidence.ts';
import { DEFAULT_THRESHOLDS } from '../thresholds.ts';
import { PipelineClient, StepFailure } from './api-client.ts';
import { BackgroundProcess } from './background-process.ts';
import { PIPELINE_SCENARIOS, REFERENCE_TARGET_ID, readSeed } from './scenarios.ts';
import { stateFile } from './state-file.ts';

interface PipelineOptions {
  home: string;
  environment: Environment;
  ports: { server: number; target: number };
  scenarios: (keyof typeof PIPELINE_SCENARIOS)[];
  requireCleanSource?: boolean;
  /** Receives a sentence for each thing that was done. */
  report(line: string): unknown;
}

const scenarioResultSchema = z.object({
  runIds: z.array(z.string()),
  expected: z.string(),
  actual: z.string(),
});
const runsSchema = z.object({ scenarios: z.record(z.string(), scenarioResultSchema) });
const evidenceSchema = z.object({ path: z.string(), publicKey: z.string() });
const healthSchema = z.object({
  versions: z.array(z.object({ target: z.string(), error: z.string().optional() })),
});

function assertValid(verification: Verification): void {
  if (!verification.valid) throw new StepFailure(verificationProblems(verification).join('\n'));
}

/**
 * The steps of `mantlet reference`. Each can run alone, since they share only what is in the state folder. They also
 * use that folder's store: a database that the environment names is the user's, and must get no sample data.
 */
export function openReferencePipeline(options: PipelineOptions) {
  const { home, environment, ports, scenarios, requireCleanSource, report } = options;
  const folder = join(home, 'reference');
  const server = new BackgroundProcess(folder, 'server');
  const target = new BackgroundProcess(folder, 'target');
  const runsFile = stateFile(join(folder, 'latest-runs.json'), runsSchema);
  const evidenceFile = stateFile(join(folder, 'latest-evidence.json'), evidenceSchema);
  const latestResults = () => runsFile.read()?.scenarios ?? {};

  function connect(): PipelineClient {
    const { MANTLET_TOKEN: token, MANTLET_APPROVER_SECRET: secret } = environment;
    return new PipelineClient(server.requireUrl(), {
      'mantlet-approver': secret || secretFile(home, 'approver.secret'),
      ...(token && { 'mantlet-token': token }),
    });
  }

  async function setup(): Promise<void> {
    const store = await openStore(home);
    await store.close();
    report(`The store in ${store.location} is migrated.`);
    if (environment.MANTLET_DATABASE_URL?.trim())
      report(
        'The database in MANTLET_DATABASE_URL is left alone. Set it to nothing for gate and report to find these runs.',
      );
    mkdirSync(join(folder, 'logs'), { recursive: true, mode: 0o700 });
    // Without a file of its own, the server would read the project's settings.
    const config = join(folder, 'mantlet.yaml');
    await replaceFile(config, ['version: 1\n']);
    const serve = (port: number): string[] => ['serve', '--json', '--port', String(port)];
    const targetUrl = await target.start(['reference', ...serve(ports.target)]);
    // Without --keep-all, the server would delete old sessions that the project may mean to keep.
    const flags = [
      '--host',
      '127.0.0.1',
      '--home',
      home,
      '--config',
      config,
      '--keep-all',
      '--log-format=text',
    ];
    const serverUrl = await server.start([...serve(ports.server), ...flags]).catch(async (error) => {
      await target.stop();
      throw error;
    });
    report(`The server is on ${serverUrl}, and the target on ${targetUrl}.`);
    const api = connect();
    const seed = Object.entries(await readSeed(targetUrl));
    for (const [path, item] of seed) await api.request('PUT', path, item);
    report(`Seeded ${plural(seed.length, 'item')}: the target, its profile and its cases.`);
  }

  async function verify(): Promise<void> {
    const api = connect();
    for (const [path, item] of Object.entries(await readSeed(target.requireUrl()))) {
      if (!isSameJson(await api.request('GET', path), item))
        throw new StepFailure(`${path} is not as it was seeded. Run "reference setup" again.`);
    }
    const { versions } = healthSchema.parse(
      await api.request('POST', `/targets/${REFERENCE_TARGET_ID}/check`),
    );
    const unhealthy = versions.find(({ error }) => error);
    if (unhealthy) throw new UnavailableError(`${unhealthy.target}: ${unhealthy.error}`);
    const names = versions.map((version) => version.target).join(' and ');
    report(`The seed data is unchanged, and the server reaches ${names}.`);
  }

  async function run(): Promise<void> {
    target.requireUrl();
    for (const name of scenarios) {
      const { expected } = PIPELINE_SCENARIOS[name];
      const { runIds, actual } = await PIPELINE_SCENARIOS[name].run(connect());
      await runsFile.write({ scenarios: { ...latestResults(), [name]: { runIds, expected, actual } } });
      const found = `${actual} (${runIds.join(', ')})`;
      if (actual !== expected) throw new StepFailure(`${name}: expected ${expected}, but found ${found}.`);
      report(`${name}, as expected: ${found}.`);
    }
  }

  async function evidence(): Promise<void> {
    const runIds = scenarios.flatMap((name) => latestResults()[name]?.runIds ?? []);
    if (runIds.length === 0)
      throw new MantletError('No scenario has been run.', { hint: 'Run "reference run" first.' });
    const keyFile = join(folder, 'signing.key');
    const out = join(folder, 'evidence', `${runIds.at(-1)}-${randomBytes(2).toString('hex')}`);
    const key = await readOrCreateKey(keyFile);
    const bundle = { out, home, key, thresholds: DEFAULT_THRESHOLDS, requireCleanSource };
    const store = await openStore(home);
    const { verification, files, warnings } = await Promise.all(
      runIds.map((id) => runStoreOf(store).findRun(id)),
    )
      .then((runs) => exportReleaseBundle(store, runs, bundle))
      .finally(() => store.close());
    for (const warning of warnings) report(warning);
    assertValid(verification);
    await evidenceFile.write({ path: out, publicKey: `${keyFile}.pub` });
    report(`Wrote ${plural(files.length, 'file')} to ${out}.`);
  }

  async function validateEvidence(): Promise<void> {
    const latest = evidenceFile.read();
    if (!latest)
      throw new MantletError('No evidence has been exported.', { hint: 'Run "reference evidence" first.' });
    const verification = await verifyEvidenceFolder(latest.path, latest.publicKey, { requireCleanSource });
    assertValid(verification);
    const { facts = [], verdict } = verification;
    report(
      `The bundle is valid under ${latest.publicKey}. ${facts.join(' ')} It records the verdict ${verdict}.`,
    );
  }

  async function down(): Promise<void> {
    for (const service of [server, target]) {
      const wasRunning = await service.stop();
      report(wasRunning ? `Stopped the ${service.name}.` : `No ${service.name} is running for this folder.`);
    }
    report(`The data stays in ${home}.`);
  }

  function status() {
    const processes = { server: server.status(), target: target.status() };
    return { home, ...processes, scenarios: latestResults(), evidence: evidenceFile.read() };
  }

  async function all(): Promise<void> {
    for (const step of [setup, verify, run, evidence, validateEvidence]) await step();
  }

  const steps = { all, setup, verify, run, evidence, 'validate-evidence': validateEvidence, down };
  return { steps, status };
}
export type ReferencePipeline = ReturnType<typeof openReferencePipeline>;
