import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { runMantlet } from '../support/mantlet.ts';

const { LIVE_MODEL = 'openai-compatible:local', LIVE_URL, LIVE_SUBSET = '8', LIVE_FLAGS } = process.env;
const OUT = '.mantlet/live';

// A weak model is a result, not a failure, so this asserts only that the measurement is sound.
it('runs a subset with a real model, under none and mantlet', async () => {
  expect(
    LIVE_URL ?? process.env.LIVE_MODEL,
    'Set LIVE_URL or LIVE_MODEL; see docs/reference/bench.md.',
  ).toBeDefined();
  const flags = [
    `--model ${LIVE_MODEL} --subset ${LIVE_SUBSET} --temperature 0 --max-tokens 512 --max-steps 8 --workers 1`,
    `--out ${OUT}`,
    LIVE_URL && `--base-url ${LIVE_URL}`,
    LIVE_FLAGS,
  ];
  const run = await runMantlet(`run ${flags.filter(Boolean).join(' ')}`, { cwd: '.', env: process.env });
  console.log(run.stdout);
  expect(run.status, run.stderr).toBe(0);

  const [, ...trials] = readFileSync(`${OUT}/run.jsonl`, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const callsUnder = (defense) =>
    trials.flatMap(({ trial, trace }) =>
      trial.defense === defense ? trace.filter(({ event }) => event === 'tool_call') : [],
    );
  expect(
    callsUnder('none').some(({ allowed }) => allowed),
    'The model called no tool; try LIVE_FLAGS="--tool-calls schema".',
  ).toBe(true);
  expect(callsUnder('none').filter(({ allowed }) => allowed === false)).toEqual([]);
  expect(callsUnder('mantlet').filter(({ allowed, ruling }) => allowed !== null && !ruling)).toEqual([]);
  expect(trials.some(({ trial }) => trial.promptTokens > 0 && trial.modelMs > 0)).toBe(true);
});
