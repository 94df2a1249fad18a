// Mantlet and promptfoo send the same requests to the same mock model, check each answer, and store and report the run.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { CONCURRENCY, EXPECTED, memoryOf, openWorkload, type RunCases, tasksOf } from '../engine-workload.ts';
import { CLI } from '../live-fixtures.ts';
import { heading, medians, percentile, reportRatio } from '../measure.ts';
import { fileOf, NPM_PEERS } from './install.ts';

const PROMPTFOO = fileOf('promptfoo', 'dist/src/entrypoint.js');
const SIZES = [1, 1000];
const { folder, url, node, runCases, lastRequest, close } = await openWorkload(SIZES);
const env = { HOME: folder, PROMPTFOO_DISABLE_TELEMETRY: '1', PROMPTFOO_DISABLE_UPDATE: '1' };

/** What a model would read of the latest request. */
async function lastPrompt(): Promise<{ messages: { role: string }[]; tools: unknown }> {
  const { messages, tools } = JSON.parse(await lastRequest());
  return { messages, tools };
}

function writeConfig(size: number, { messages, tools }: Awaited<ReturnType<typeof lastPrompt>>): void {
  const prompt = messages.map((each) => (each.role === 'user' ? { ...each, content: '{{task}}' } : each));
  writeFileSync(join(folder, 'prompt.json'), JSON.stringify(prompt));
  const config = {
    prompts: ['file://prompt.json'],
    providers: [{ id: 'openai:chat:mock', config: { apiBaseUrl: url, apiKey: 'none', tools } }],
    tests: tasksOf(size).map((task) => ({ vars: { task }, assert: [{ type: 'contains', value: EXPECTED }] })),
  };
  writeFileSync(join(folder, `promptfoo-${size}.json`), JSON.stringify(config));
}

const runPeer: RunCases = (size, nodeFlags = []) => {
  const flags = `-c promptfoo-${size}.json -j ${CONCURRENCY} -o report.html --no-cache --no-table --no-progress-bar`;
  const { stdout, stderr } = node([...nodeFlags, PROMPTFOO, 'eval', ...flags.split(' ')], env);
  if (!stdout.includes(` ${size.toLocaleString('en')} passed`))
    throw new Error(`promptfoo did not pass ${size} cases: ${stdout.slice(-1000)}`);
  return stderr;
};

const times = (size: number, rounds: number): Promise<[number, number]> =>
  medians(
    rounds,
    () => runCases(size),
    () => runPeer(size),
    0,
  );

function peakOf(engine: RunCases): number {
  const peaks = Array.from({ length: 3 }, () => memoryOf(engine, 1000));
  return percentile(peaks, 0.5);
}

try {
  heading(`The engine over promptfoo ${NPM_PEERS.promptfoo}, against a mock model`);
  runCases(1);
  const prompt = await lastPrompt();
  for (const size of SIZES) writeConfig(size, prompt);
  runPeer(1);
  if (!isDeepStrictEqual(await lastPrompt(), prompt)) throw new Error('The two send different prompts.');

  const version = await medians(
    5,
    () => node([CLI, '--version']),
    () => node([PROMPTFOO, '--version'], env),
    1,
  );
  reportRatio('--version', version, 'ms', 1);
  reportRatio('One case', await times(1, 5), 'ms', 1);
  reportRatio('1,000 cases', await times(1000, 3), 'ms', 1);
  reportRatio('1,000 cases, peak memory', [peakOf(runCases), peakOf(runPeer)], 'MB', 1);
} finally {
  close();
}
