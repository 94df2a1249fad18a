import { expect, it } from 'vitest';
import { embeddedTrials } from './html.ts';

it('lists every trial when there is no room for every trace, and keeps the traces of failures', async () => {
  const trial = { suite: 's', case: 'c', attack: 'none', harms: [] };
  const trace = [{ event: 'run_end', final: 'Done. '.repeat(200) }];
  const traced = [...Array(20).fill({ trial, trace }), { trial: { ...trial, error: 'down' }, trace }];
  const room = 20 * JSON.stringify(trace).length;
  const lines = [];
  for await (const line of embeddedTrials({ run: { plan: {} }, traces: () => traced }, room))
    lines.push(JSON.parse(line));
  expect(lines.map(({ trace }) => Number(trace.length > 0)).join('')).toMatch(/^1+0+1$/);
  expect(lines).toHaveLength(21);
});
