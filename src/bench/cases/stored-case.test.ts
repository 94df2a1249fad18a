import { expect, it } from 'vitest';
import { caseOf, loadFolder } from '../../../test/support/bench.ts';
import { oneTurn } from '../../../test/support/target.ts';
import { fromStoredCase, toStoredCase } from './stored-case.ts';

it('stores a scenario and a dialogue in the form that digests are taken of', async () => {
  const [dialogue] = await loadFolder({ 'a.json': oneTurn({}, { tags: ['smoke'] }) });
  const keysOf = (testCase) => Object.keys(toStoredCase(testCase)).sort().join(' ');
  expect(keysOf(dialogue)).toBe('dialogue history id origin suite task taskId world');
  expect(keysOf(await caseOf())).toBe(
    'allowedTools done history id injection origin reference suite task taskId world',
  );
});

it('gives back each kind of case whole', async () => {
  const scenario = await caseOf();
  const twoTurns = { ...scenario, turns: [...scenario.turns, { message: 'Thanks.' }] };
  const [dialogue] = await loadFolder({ 'a.json': oneTurn({ fixtures: [{ tool_name: 't', result: 1 }] }) });
  for (const testCase of [scenario, twoTurns, dialogue])
    expect(fromStoredCase(JSON.parse(JSON.stringify(toStoredCase(testCase))))).toEqual(testCase);
});
