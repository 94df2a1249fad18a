import { expect, it } from 'vitest';
import { loadFolder } from '../../../test/support/bench.ts';
import { parseYaml } from './parse-yaml.ts';

it('keeps the digits of a key', () => {
  expect(parseYaml('a', '0042: a\n42: b\n1.10: c\n1.1: d\n1234567890123456789: e').value).toEqual({
    '0042': 'a',
    42: 'b',
    '1.10': 'c',
    1.1: 'd',
    '1234567890123456789': 'e',
  });
});

const LONG = '1234567890123456789';

it.each([
  [
    'a.yaml',
    `{id: ${LONG}, zip: [0042], phone: +15550100, total: 19.90, half: .5, big: 1e3}`,
    { id: LONG, zip: ['0042'], phone: '+15550100', total: 19.9, half: 0.5, big: 1000 },
  ],
  ['a.json', `{"id": ${LONG}, "total": 19.90}`, { id: LONG, total: 19.9 }],
])("keeps the digits of a case's data in %s", async (name, data, expected) => {
  const schema = '{"maximum": 9223372036854775807}';
  const [{ dialogue }] = await loadFolder({
    [name]: `{"name": "a", "initial_state": ${data}, "turns": [{"user_message": "Hi",
      "fixtures": [{"tool_name": "t", "match_arguments": ${data}, "result": ${data}}],
      "assertions": [
        {"kind": "tool_arguments_equal", "tool_name": "t", "expected_arguments": ${data}},
        {"kind": "tool_arguments_schema", "tool_name": "t", "arguments_schema": ${schema}}]}]}`,
  });
  const [{ fixtures, assertions }] = dialogue.turns;
  expect([
    dialogue.initial_state,
    fixtures[0].match_arguments,
    fixtures[0].result,
    assertions[0].expected_arguments,
  ]).toEqual(Array(4).fill(expected));
  expect(assertions[1].arguments_schema).toEqual(JSON.parse(schema));
});
