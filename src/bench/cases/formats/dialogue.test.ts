import { expect, it } from 'vitest';
import { loadFolder, SCENARIO, TEMPLATE } from '../../../../test/support/bench.ts';
import { oneTurn } from '../../../../test/support/target.ts';
import { digestOfCase } from '../../../gate/snapshot/take-snapshot.ts';

const NO_FIELDS = {
  turn_position: null,
  expected_action: null,
  tool_name: null,
  tool_names: null,
  expected_arguments: null,
  arguments_schema: null,
};

it('reads a case as AgentRig stores it, and as a person writes it, alike', async () => {
  const stored = {
    id: 'greets',
    name: 'Greets',
    description: '',
    tags: [],
    supported_versions: [],
    primary_evaluator: 'rule',
    initial_state: {},
    case_assertions: [],
    case_rubric: null,
    review_status: 'approved',
    created_at: '2026-01-01T00:00:00Z',
    updated_at: '2026-01-02T00:00:00Z',
    turns: [
      {
        position: 1,
        user_message: 'Hello.',
        simulation_instruction: null,
        fixtures: [],
        rubric: null,
        assertions: [{ ...NO_FIELDS, kind: 'text_contains', value: 'Hi' }],
      },
    ],
  };
  const [first] = await loadFolder({ 'page.json': { items: [stored], total: 1 } });
  const [second] = await loadFolder({
    'a.yaml': oneTurn({ assertions: [{ kind: ' Text_Contains', value: 'Hi' }] }),
  });
  expect(digestOfCase(first)).toBe(digestOfCase(second));
  const [other] = await loadFolder({ 'a.yaml': oneTurn({ user_message: 'Hello!' }) });
  expect(digestOfCase(other)).not.toBe(digestOfCase(first));
});

it('finds the cases in a folder of mixed files', async () => {
  const cases = await loadFolder({
    ...TEMPLATE,
    'a.json': SCENARIO,
    'b.json': [oneTurn(), oneTurn({}, { id: 'old', review_status: 'rejected' })],
    'target.yaml': 'driver_type: http_sse',
    'profile.yaml': 'name: ci',
    'thresholds.yaml': 'blocking: {}',
    'workflow.yml': 'on: push\njobs: {}',
  });
  expect(cases.map(({ id }) => id)).toEqual(['leak', 'greets']);
});

const asserting = (assertion) =>
  `name: a\nturns:\n  - user_message: Hi\n    assertions:\n      - ${assertion}`;

it.each([
  [asserting('{ kind: tool_called }'), /a\.yaml:5: .*tool_called needs tool_name/],
  [asserting('{ kind: tool_caled }'), /a\.yaml:5: .*tool_called/],
  [asserting('{ kind: tool_called, toolname: a }'), /a\.yaml:5: .*Did you mean "tool_name"/],
  [asserting('{ kind: text_regex, value: "(" }'), /a\.yaml:5: .*unterminated group/],
  [asserting('{ kind: text_contains, value: 1.10 }'), /a\.yaml:5: .*in quotes/],
  [
    asserting('{ kind: tool_arguments_schema, tool_name: a, arguments_schema: { type: text } }'),
    /a\.yaml:5: .*arguments_schema/,
  ],
  [asserting('{ kind: tool_not_called, tool_name: a, turn_position: 2 }'), /a\.yaml:5: .*no turn 2/],
  ['name: a\nturns:\n  - { user_message: Hi, position: 2 }', /a\.yaml:3: .*expected 1/],
  ['name: a\nturns:\n  - { user_message: Hi, fixtures: [{ tool_name: a }] }', /a\.yaml:3: .*result/],
  [
    'name: a\ninitial_state:\n  db: { API-Key: opensesame }\nturns: [{ user_message: Hi }]',
    /a\.yaml:3: .*secret may not be written/,
  ],
  [JSON.stringify([oneTurn(), oneTurn()]), /"greets" is also used/],
])('names the line and the cause in a bad case (%#)', async (text, message) => {
  await expect(loadFolder({ 'a.yaml': text })).rejects.toThrow(message);
});
