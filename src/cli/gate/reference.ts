import { Pipeline, SCENARIOS, StepFailure } from '../../gate/index.ts';
import { readEnvironment } from '../../util/files/index.ts';
import { keysOf, knownName, plainName, whole } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { given } from '../flags.ts';
import { log, PROGRAM, print, printJson, reportProblem, safe } from '../terminal.ts';
import { homeFrom } from '../with-store.ts';

interface ReferenceFlags {
  scenario: string;
  home?: string;
  serverPort?: string;
  targetPort?: string;
  requireCleanSource?: boolean;
  json?: boolean;
}

const STEPS: Record<string, Exclude<keyof Pipeline, 'status'>[]> = {
  all: ['setup', 'verify', 'run', 'evidence', 'validateEvidence'],
  setup: ['setup'],
  verify: ['verify'],
  run: ['run'],
  evidence: ['evidence'],
  'validate-evidence': ['validateEvidence'],
  down: ['down'],
};

async function pipelineFor(flags: ReferenceFlags): Promise<Pipeline> {
  const environment = await readEnvironment();
  function portOf(name: 'server' | 'target', usual: number): number {
    const [flag, variable] = [flags[`${name}Port`], `MANTLET_REFERENCE_${name.toUpperCase()}_PORT`];
    return given(
      flag ? `--${name}-port` : variable,
      whole(0, 65_535),
      flag ?? (environment[variable] || usual),
    );
  }
  const scenario = knownName('scenario', plainName(flags.scenario).replace(/^reference-/, ''), [
    ...keysOf(SCENARIOS),
    'all',
  ]);
  return new Pipeline({
    home: homeFrom(flags, environment),
    environment,
    ports: { server: portOf('server', 7421), target: portOf('target', 8091) },
    scenarios: scenario === 'all' ? keysOf(SCENARIOS) : [scenario],
    requireCleanSource: flags.requireCleanSource,
    report: flags.json ? log : (line) => print(safe(line)),
  });
}

function renderStatus({ server, target, scenarios, evidence }: ReturnType<Pipeline['status']>): string[] {
  const services = Object.entries({ server, target }).map(([name, { running, url, pid, log: file }]) => [
    name,
    running ? `${url}, process ${pid}, log ${file}` : 'not running',
  ]);
  const runs = Object.entries(scenarios).map(([name, { actual, runIds }]) => [
    name,
    `${actual} (${runIds.join(', ')})`,
  ]);
  return [...services, ...runs, ['evidence', evidence?.path ?? 'none yet']].map(([name = '', text]) =>
    safe(`${name.padEnd(19)}${text}`),
  );
}

export function commandFor(command: string): { run(args: string[], flags: ReferenceFlags): Promise<number> } {
  async function run(_args: string[], flags: ReferenceFlags): Promise<number> {
    const pipeline = await pipelineFor(flags);
    let failure: StepFailure | undefined;
    try {
      for (const step of STEPS[command] ?? []) await pipeline[step]();
    } catch (error) {
      if (!(error instanceof StepFailure)) throw error;
      failure = error;
      reportProblem(error.message);
    }
    const status = pipeline.status();
    if (flags.json) await printJson({ format: 1, ok: !failure, error: failure?.message, ...status });
    else if (command === 'status') await print(...renderStatus(status));
    if (STEPS[command]?.includes('setup') && status.server.running)
      log(
        `To stop the server and the target: ${PROGRAM} reference down${flags.home ? ` --home ${flags.home}` : ''}`,
      );
    return failure ? EXIT[failure.kind] : EXIT.done;
  }
  return { run };
}
