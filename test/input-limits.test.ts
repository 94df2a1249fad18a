import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { z } from 'zod';
import { InputProcessor } from '../src/cli/inputs.ts';
import {
  decodeFile,
  jsoncSizeProblem,
  parseJsonRecords,
  parseYaml,
  tomlSizeProblem,
  tooManyValues,
} from '../src/util/files/index.ts';
import { parseDocument } from '../src/util/files/read-document.ts';
import { normalizeName, validate } from '../src/util/index.ts';
import { scratchFolder } from './support/scratch.ts';

// The limits follow the heap, so a small one keeps these inputs small.
vi.mock('../src/util/files/limits.ts', async (original) => ({
  ...(await original<object>()),
  HEAP_BYTES: 4_000_000,
  VALUE_LIMITS: { message: 20_000, file: 20_000, cases: 10_000, yamlTokens: 5000 },
}));

const listOf = (item: string, count: number): string => `[${Array(count).fill(item).join()}]`;
const countOf = (value: unknown): number =>
  1 +
  (value && typeof value === 'object'
    ? Object.values(value).reduce((sum, each) => sum + countOf(each), 0)
    : 0);

it('counts exactly the values that JSON.parse would make', () => {
  const json = fc.jsonValue({ stringUnit: fc.constantFrom(...'a"\\[]{},: ') });
  const property = fc.property(json, fc.constantFrom('', ' '), (value, indent) => {
    const text = JSON.stringify(value, null, indent);
    const count = countOf(JSON.parse(text));
    expect([tooManyValues(text, count), tooManyValues(text, count - 1)]).toEqual([
      undefined,
      expect.any(String),
    ]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

it.each([
  [listOf('{}', 2001), 'more than 2,000 values in one list or object'],
  [listOf(listOf('{}', 200), 200), 'more than 20,000 values'],
  [`[\n${'{},\n'.repeat(3000)}{}\n]`, 'more than 2,000 values in one list or object'],
  ['{}\n'.repeat(20_001), 'more than 20,000 lines'],
  [JSON.stringify(['a'.repeat(1_000_000)]), 'too large for the memory that Node may use'],
  [JSON.stringify(['€'.padEnd(800_000, 'a')]), 'too large for the memory that Node may use'],
])('refuses a file of records with one problem (%#)', (text, problem) => {
  expect([...parseJsonRecords('a', text)]).toMatchObject([
    { problem, hint: expect.stringMatching(/^Split/) },
  ]);
});

it('limits each line of JSON Lines, and not their sum', () => {
  const lines = [...Array(30).fill(listOf('1', 1000)), listOf('1', 2001), '{}'];
  const records = [...parseJsonRecords('a', lines.join('\n'))];
  expect([records.length, records.filter((each) => 'problem' in each)]).toMatchObject([
    32,
    [{ place: 'a:31' }],
  ]);
});

it.each([
  [() => parseDocument('a', listOf('{}', 1001)), /a: more than 1,000 values in one list/],
  [() => parseDocument('a', `["\\u20ac${'a'.repeat(600_000)}"]`), /a: too large for the memory/],
  [() => parseYaml('a', '- a\n'.repeat(2000)), /a:\d+: too many values/],
  [
    () => parseYaml('a', `a: &a ${listOf('1', 200)}\nb: ${listOf('*a', 200)}`),
    /a:2: its aliases make it more than/,
  ],
  [() => decodeFile('a', Buffer.from('é'.repeat(700_000)), 100), /a: too large for the memory/],
])('refuses a document before it is built (%#)', (read, message) => {
  expect(read).toThrow(message);
});

it('counts a scalar of YAML once', () => {
  // Each line has four tokens, and the limit is 5,000.
  expect(parseYaml('a', '- a\n'.repeat(1200)).value).toHaveLength(1200);
});

it('counts TOML and JSON with comments, whatever quotes their comments hold', () => {
  const list = listOf('{}', 20_000);
  expect([tomlSizeProblem(`# "\na = ${list}`), jsoncSizeProblem(`// "\n${list}`)]).toEqual([
    expect.stringContaining('too many values'),
    expect.stringContaining('too many values'),
  ]);
  expect([tomlSizeProblem('a = [1]'), jsoncSizeProblem(JSON.stringify({ a: list }))]).toEqual([
    undefined,
    undefined,
  ]);
});

it('checks a large value only up to its first bad item, and a small one whole', () => {
  const problemsIn = (count: number) => () =>
    validate(z.array(z.string()), Array(count).fill(1), { locate: () => 'a' });
  expect(problemsIn(2)).toThrow(/a: 0: .*\na: 1: /);
  expect(problemsIn(30_000)).toThrow(/^a: 0: .*$/);
});

it('shows only the start of a very long key, and tries no other spelling of it', () => {
  const key = 'É_'.repeat(10_000);
  expect(normalizeName(key)).toBe(key);
  expect(() => validate(z.strictObject({}), { [key]: 1 }, { locate: () => 'a' })).toThrow(
    /^a: (?:É_){100}…: unknown key/,
  );
});

it('stops reading a file after 1,000 bad records in a row, and goes on to the next', async () => {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const folder = scratchFolder({ a: `{}\n${'x\n'.repeat(3000)}`, b: '{}\nx\n'.repeat(1200) });
  const inputs = new InputProcessor();
  let read = 0;
  await inputs.eachRecord([join(folder, 'a'), join(folder, 'b')], async () => void read++);
  write.mockRestore();
  expect([read, inputs.problems]).toEqual([1 + 1200, 1001 + 1200]);
});
