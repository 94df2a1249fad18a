import {
  openReferencePipeline,
  PIPELINE_SCENARIOS,
  type ReferencePipeline,
  StepFailure,
} from '../../gate/index.ts';
import { readEnvironment } from '../../util/files/index.ts';
import { integerSchema, keysOf, normalizeName, resolveName, UnavailableError } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { validateFlag } from '../flags.ts';
import { log, PROGRAM, print, printableText, printJson, reportProblem } from '../terminal.ts';
import { stateFolderFrom } from '../with-store.ts';

export type ReferenceCommand = keyof ReferencePipeline['steps'] | 'status';

interface ReferenceFlags {
  scenario: string;
  home?: string;
  serverPort?: string;
  targetPort?: string;
  requireCleanSource?: boolean;
  json?: boolean;
}

async function pipelineFor(flags: ReferenceFlags): Promise<ReferencePipeline> {
  const environment = await readEnvironment();
  function portOf(name: 'server' | 'target', fallback: number): number {
    const [flag, variable] = [flags[`${name}Port`], `MANTLET_REFERENCE_${name.toUpperCase()}_PORT`];
    return validateFlag(
      flag ? `--${name}-port` : variable,
      integerSchema(0, 65_535),
      flag ?? (environment[variable] || fallback),
    );
  }
  const all = keysOf(PIPELINE_SCENARIOS);
  const scenario = resolveName('scenario', normalizeName(flags.scenario).replace(/^reference-/, ''), [
    ...all,
    'all',
  ]);
  return openReferencePipeline({
    home: stateFolderFrom(flags, environment),
    environment,
    ports: { server: portOf('server', 7421), target: portOf('target', 8091) },
    scenarios: scenario === 'all' ? all : [scenario],
    requireCleanSource: flags.requireCleanSource,
    report: flags.json ? log : (line) => print(printableText(line)),
  });
}

function* renderStatus({ server, target, scenarios, evidence }: ReturnType<ReferencePipeline['status']>) {
  const line = (name: string, text: string): string => printableText(name.padEnd(19) + text);
  for (const [name, { running, url, pid, log: file }] of Object.entries({ server, target }))
    yield line(name, running ? `${url}, process ${pid}, log ${file}` : 'not running');
  for (const [name, { actual, runIds }] of Object.entries(scenarios))
    yield line(name, `${actual} (${runIds.join(', ')})`);
  yield line('evidence', evidence?.path ?? 'none yet');
}

async function runCommand(command: ReferenceCommand, flags: ReferenceFlags): Promise<number> {
  const pipeline = await pipelineFor(flags);
  let failure: Error | undefined;
  try {
    if (command !== 'status') await pipeline.steps[command]();
  } catch (error) {
    if (!(error instanceof StepFailure || error instanceof UnavailableError)) throw error;
    failure = error;
    reportProblem(error.message);
  }
  const status = pipeline.status();
  if (flags.json) await printJson({ format: 1, ok: !failure, error: failure?.message, ...status });
  else if (command === 'status') await print(...renderStatus(status));
  if ((command === 'all' || command === 'setup') && status.server.running)
    log(
      `To stop the server and the target: ${PROGRAM} reference down${flags.home ? ` --home ${flags.home}` : ''}`,
    );
  if (!failure) return EXIT.done;
  return failure instanceof StepFailure ? EXIT.finding : EXIT.inconclusive;
}

export const referenceCommand = (command: ReferenceCommand) => ({
  run: (_args: string[], flags: ReferenceFlags) => runCommand(command, flags),
});
