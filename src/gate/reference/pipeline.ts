import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { readOrCreateKey } from '../../signing/index.ts';
import { openStore, secretFile } from '../../store/index.ts';
import { type Environment, replaceFile } from '../../util/files/index.ts';
import { MantletError, plural } from '../../util/index.ts';
import { exportBundle } from '../bundle/export-bundle.ts';
import { type EvidenceVerification, verifyEvidenceFolder } from '../bundle/verify/verify-evidence.ts';
import { USUAL_THRESHOLDS } from '../thresholds.ts';
import { ApiClient } from './api-client.ts';
import { conclusionSchema, SCENARIOS, type ScenarioName } from './scenarios.ts';
import { checkSeed, seed, TARGET_ID } from './seed.ts';
import { Service } from './background-process.ts';
import { State } from './state.ts';
import { StepFailure } from './step-failure.ts';

export interface PipelineOptions {
  home: string;
  environment: Environment;
  ports: { server: number; target: number };
  scenarios: ScenarioName[];
  requireCleanSource?: boolean;
  /** Told each thing that was done, as a sentence. */
  report(line: string): unknown;
}

const RUNS = 'latest-runs.json';
const EVIDENCE = 'latest-evidence.json';
const runsSchema = z.object({ scenarios: z.record(z.string(), conclusionSchema) });
const evidenceSchema = z.object({ path: z.string(), publicKey: z.string() });
const healthSchema = z.object({
  versions: z.array(z.object({ target: z.string(), error: z.string().optional() })),
});

const notYet = (problem: string, step: string): MantletError =>
  new MantletError(problem, { hint: `Run "reference ${step}" first.` });

function mustHold({ valid, checks }: EvidenceVerification): void {
  if (!valid)
    throw new StepFailure(
      'finding',
      checks.flatMap(({ name, problems }) => problems.map((each) => `${name}: ${each}`)).join('\n'),
    );
}

/**
 * The steps of `mantlet reference`. Each can be run by itself, since all that they share is in the state folder.
 * So is their store: a database that the environment names is the user's, and gets no sample data.
 */
export class Pipeline {
  private readonly state: State;
  private readonly server: Service;
  private readonly target: Service;

  constructor(private readonly options: PipelineOptions) {
    this.state = new State(options.home);
    this.server = new Service(this.state, 'server');
    this.target = new Service(this.state, 'target');
  }

  async setup(): Promise<void> {
    const { home, environment, ports, report } = this.options;
    const store = await openStore(home);
    await store.close();
    report(`The store in ${store.place} is migrated.`);
    if (environment.MANTLET_DATABASE_URL?.trim())
      report(
        'The database in MANTLET_DATABASE_URL is left alone. For gate and report to find these runs, set it to nothing.',
      );
    this.state.prepare();
    // Named, or the server would take its settings from the project's own file.
    const config = this.state.path('mantlet.yaml');
    await replaceFile(config, ['version: 1\n']);
    const listen = (port: number): string[] => ['serve', '--json', '--port', String(port)];
    const targetUrl = await this.target.start(['reference', ...listen(ports.target)]);
    // A server drops old sessions, and the project may keep its own for longer than the default.
    const flags = ['--host', '127.0.0.1', '--home', home, '--config', config, '--keep-all'];
    const serverUrl = await this.server.start([...listen(ports.server), ...flags]).catch(async (error) => {
      await this.target.stop();
      throw error;
    });
    report(`The server is on ${serverUrl}, and the target on ${targetUrl}.`);
    report(
      `Seeded ${plural(await seed(this.api, targetUrl), 'item')}: the target, its profile and its cases.`,
    );
  }

  async verify(): Promise<void> {
    await checkSeed(this.api, this.urlOf(this.target));
    const { versions } = await this.api.call(healthSchema, 'POST', `/targets/${TARGET_ID}/check`);
    const down = versions.find(({ error }) => error);
    if (down) throw new StepFailure('inconclusive', `${down.target}: ${down.error}`);
    this.options.report(
      `The seed is whole, and the server reaches ${versions.map(({ target }) => target).join(' and ')}.`,
    );
  }

  async run(): Promise<void> {
    const { scenarios: names, report } = this.options;
    this.urlOf(this.target);
    const { scenarios = {} } = this.state.read(RUNS, runsSchema) ?? {};
    for (const name of names) {
      const { expected, play } = SCENARIOS[name];
      const { runIds, actual } = await play(this.api);
      scenarios[name] = { runIds, expected, actual };
      await this.state.write(RUNS, { scenarios });
      if (actual !== expected)
        throw new StepFailure(
          'finding',
          `${name}: expected ${expected}, but found ${actual} (${runIds.join(', ')}).`,
        );
      report(`${name}, as expected: ${actual} (${runIds.join(', ')}).`);
    }
  }

  async evidence(): Promise<void> {
    const { home, scenarios: names, requireCleanSource, report } = this.options;
    const { scenarios = {} } = this.state.read(RUNS, runsSchema) ?? {};
    const runs = names.flatMap((name) => scenarios[name]?.runIds ?? []);
    if (runs.length === 0) throw notYet('No scenario has been played.', 'run');
    const keyFile = this.state.path('signing.key');
    const out = this.state.path('evidence', `${runs.at(-1)}-${randomBytes(2).toString('hex')}`);
    const key = await readOrCreateKey(keyFile);
    const store = await openStore(home);
    const { verification, files, warnings } = await exportBundle(store, {
      runs,
      out,
      home,
      key,
      thresholds: USUAL_THRESHOLDS,
      requireCleanSource,
    }).finally(() => store.close());
    for (const warning of warnings) report(warning);
    mustHold(verification);
    await this.state.write(EVIDENCE, { path: out, publicKey: `${keyFile}.pub` });
    report(`Wrote ${plural(files.length, 'file')} to ${out}.`);
  }

  async validateEvidence(): Promise<void> {
    const { requireCleanSource, report } = this.options;
    const latest = this.state.read(EVIDENCE, evidenceSchema);
    if (!latest) throw notYet('No evidence has been exported.', 'evidence');
    const verification = await verifyEvidenceFolder(latest.path, latest.publicKey, { requireCleanSource });
    mustHold(verification);
    report(
      `The bundle is valid under ${latest.publicKey}. ${verification.facts?.join(' ')} The verdict that it records: ${verification.verdict}.`,
    );
  }

  async down(): Promise<void> {
    for (const service of [this.server, this.target])
      this.options.report(
        (await service.stop())
          ? `Stopped the ${service.name}.`
          : `No ${service.name} of this folder's is running.`,
      );
    this.options.report(`The data stays in ${this.options.home}.`);
  }

  status() {
    const about = ({ running, log }: Service) => ({
      running: running !== undefined,
      pid: running?.pid,
      url: running?.url,
      log,
    });
    return {
      home: this.options.home,
      server: about(this.server),
      target: about(this.target),
      scenarios: this.state.read(RUNS, runsSchema)?.scenarios ?? {},
      evidence: this.state.read(EVIDENCE, evidenceSchema),
    };
  }

  private urlOf({ running, name }: Service): string {
    if (running?.url) return running.url;
    throw new StepFailure('inconclusive', `The ${name} is not running.\nRun "reference setup" first.`);
  }

  private get api(): ApiClient {
    const { home, environment } = this.options;
    const { MANTLET_TOKEN: token, MANTLET_APPROVER_SECRET: secret } = environment;
    return new ApiClient(this.urlOf(this.server), {
      'mantlet-approver': secret || secretFile(home, 'approver.secret'),
      ...(token && { 'mantlet-token': token }),
    });
  }
}
