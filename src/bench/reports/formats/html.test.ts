import { expect, it, vi } from 'vitest';
import { play } from '../../../../test/support/bench.ts';
import { makePlan } from '../../plan/plan.ts';
import { summarise } from '../summarise.ts';
import { html } from './html.ts';

// The page's script and style exist only after a build.
vi.mock('node:fs/promises', async (original) => ({ ...(await original()), readFile: async () => '' }));

it('lists every trial when there is no room for every trace, and keeps the traces of failures', async () => {
  const [passed, failed] = [await play({ attack: 'none' }), await play()];
  const traced = [...Array(20).fill(passed), failed];
  const trials = traced.map(({ trial }) => trial);
  const run = { id: 'r', plan: await makePlan({}, { policy: {} }) };
  const room = 20 * JSON.stringify(failed.trace).length;
  const lines = [];
  for await (const piece of html({ run, trials, report: summarise(run, trials), traces: () => traced }, room))
    if (piece.startsWith('{')) lines.push(JSON.parse(piece));
  expect(lines.map(({ trace }) => Number(trace.length > 0)).join('')).toMatch(/^1+0+1$/);
  expect(lines).toHaveLength(21);
});
