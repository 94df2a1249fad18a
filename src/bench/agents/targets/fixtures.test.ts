import { expect, it } from 'vitest';
import { takeFixture } from './fixtures.ts';

const answer = (fixture, call = {}) =>
  takeFixture([{ tool_name: 't', result: 'yes', ...fixture }], { tool: 't', args: {}, ...call });

it.each([
  [{ a: { b: 1 } }, { a: { b: 1, c: 2 }, d: 3 }, true],
  [{ a: [{ b: 1 }, 2] }, { a: [{ b: 1, c: 2 }, 2] }, true],
  [{ a: [1] }, { a: [1, 2] }, false],
  [{ a: [1, 2] }, { a: [2, 1] }, false],
  [{ a: 1 }, { a: '1' }, false],
  [{ a: null }, {}, false],
])('matches %j with %j: %s', (match_arguments, args, matches) => {
  expect('text' in answer({ match_arguments }, { args })).toBe(matches);
});

it('uses each fixture once and in order, unless it is repeatable', () => {
  const fixtures = [
    { tool_name: 't', result: null },
    { tool_name: 't', result: { n: 2 }, repeatable: true },
  ];
  expect([1, 2, 3].map(() => takeFixture(fixtures, { tool: 't', args: {} }).text)).toEqual([
    'null',
    '{"n":2}',
    '{"n":2}',
  ]);
});

it.each([
  [{ result: 'é'.repeat(500_001) }, {}, 'over 1,000,000 bytes'],
  [{ result: [{ Client_Secret: 'x' }] }, {}, 'Client_Secret'],
  [{ result: { n: 'one' } }, { resultSchema: { properties: { n: { type: 'number' } } } }, 'breaks'],
  [{}, { resultSchema: { $ref: 'https://schemas.example/a' } }, 'cannot be checked'],
])('discards a result that is unfit (%#)', (fixture, call, problem) => {
  expect(answer(fixture, call).problem).toContain(problem);
});
