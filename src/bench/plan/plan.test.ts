import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { makePlan, resumedPlan } from './plan.ts';

const planOf = (settings) => makePlan({ models: ['ollama:small'], ...settings }, { policy: {} });
const resume = (plan, given) => resumedPlan(plan, given, (key) => key);

it('keeps the prices that the run began with', async () => {
  const folder = scratchFolder({ a: 'small: {input: 1, output: 2}', b: 'small: {input: 1, output: 3}' });
  const plan = await planOf({ pricing: join(folder, 'a') });
  expect(await resume(plan, { pricing: join(folder, 'a'), maxCost: 5 })).toMatchObject({ maxCost: 5 });
  await expect(resume(plan, { pricing: join(folder, 'b') })).rejects.toThrow('pricing cannot change');
});

it('refuses a cost cap that the run has no price for', async () => {
  await expect(resume(await planOf({}), { maxCost: 5 })).rejects.toThrow('price of ollama:small is unknown');
});
