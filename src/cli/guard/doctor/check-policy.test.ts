import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { checkPolicy } from './check-policy.ts';

it.each([
  ['*', true],
  ['npm test', false],
])('says whether commands.allow with %j leaves every command unguarded', async (entry, isGap) => {
  const folder = scratchFolder({ 'mantlet.yaml': { guard: { commands: { allow: [entry] } } } });
  const { results } = await checkPolicy(join(folder, 'mantlet.yaml'));
  expect(JSON.stringify(results).includes('every command is allowed')).toBe(isGap);
});
