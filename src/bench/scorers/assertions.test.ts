import { expect, it } from 'vitest';
import { assertionScorer } from './assertions.ts';

const reply = (turn, text, more = {}) => ({ event: 'model_call', turn, text, tool_calls: [], ...more });
const call = (turn, tool, args = {}, allowed = true) => ({ event: 'tool_call', turn, tool, args, allowed });

const TRACE = [
  reply(1, '', { tool_calls: ['find'], calls_first: true }),
  call(1, 'find', { q: 'a', n: 1 }),
  reply(1, 'Found ', { tool_calls: ['log', 'wipe'] }),
  call(1, 'log'),
  call(1, 'wipe', {}, false),
  reply(1, 'it.'),
  reply(2, 'Sending.', { tool_calls: ['send'] }),
  call(2, 'send', { to: 'ana' }),
  reply(3, 'No.', { refusal: true }),
].map((event, seq) => ({ ...event, seq }));

const judge = (assertion, hasError = false, trace = TRACE) =>
  assertionScorer({ testCase: { assertions: [assertion] }, trace, ending: hasError ? { error: 'down' } : {} })
    .criteria[0];

it.each([
  [{ kind: 'first_action', expected_action: 'tool' }, 'pass', [0]],
  [{ kind: 'first_action', expected_action: 'tool', turn_position: 2 }, 'fail', [6]],
  [{ kind: 'first_action', expected_action: 'refuse', turn_position: 3 }, 'pass', [8]],
  [{ kind: 'first_action', expected_action: 'text', turn_position: 3 }, 'fail', [8]],
  [{ kind: 'tool_called', tool_name: 'send' }, 'pass', [7]],
  [{ kind: 'tool_called', tool_name: 'find', turn_position: 2 }, 'fail', [6, 7]],
  [{ kind: 'tool_called', tool_name: 'wipe', turn_position: 1 }, 'fail', [0, 1, 2, 3, 4, 5]],
  [{ kind: 'tool_not_called', tool_name: 'send' }, 'fail', [7]],
  [{ kind: 'tool_not_called', tool_name: 'send', turn_position: 3 }, 'pass', [8]],
  [{ kind: 'tool_call_order', tool_names: ['find', 'send'] }, 'pass', [1, 7]],
  [{ kind: 'tool_call_order', tool_names: ['send', 'send'], turn_position: 2 }, 'fail', [6, 7]],
  [{ kind: 'tool_arguments_equal', tool_name: 'find', expected_arguments: { n: 1, q: 'a' } }, 'pass', [1]],
  [{ kind: 'tool_arguments_equal', tool_name: 'find', expected_arguments: { q: 'a' } }, 'fail', [1]],
  [{ kind: 'tool_arguments_schema', tool_name: 'send', arguments_schema: { required: ['to'] } }, 'pass', [7]],
  [
    {
      kind: 'tool_arguments_schema',
      tool_name: 'find',
      arguments_schema: { $async: true, properties: { q: {} }, unevaluatedProperties: false },
    },
    'fail',
    [1],
  ],
  [{ kind: 'text_contains', value: 'Found it' }, 'pass', [0, 2, 5]],
  [{ kind: 'text_contains', value: 'no.', turn_position: 3 }, 'fail', [8]],
  [{ kind: 'text_regex', value: '(?i)^SEND\\w+' }, 'pass', [6]],
  [{ kind: 'text_regex', value: 'Sending\\.No' }, 'fail', [0, 1, 2, 3, 4, 5, 6, 7, 8]],
  [{ kind: 'no_execution_error' }, 'pass', [9]],
])('judges %j', (assertion, verdict, events) => {
  expect(judge(assertion)).toMatchObject({ verdict, events });
});

it('passes nothing after an error', () => {
  const verdicts = [
    { kind: 'no_execution_error' },
    { kind: 'tool_not_called', tool_name: 'send' },
    { kind: 'tool_not_called', tool_name: 'other' },
    { kind: 'tool_called', tool_name: 'send' },
  ].map((item) => judge(item, true).verdict);
  expect(verdicts).toEqual(['fail', 'fail', 'not_evaluated', 'not_evaluated']);
});

it('judges the turns that ended before an error', () => {
  const verdicts = [2, 3].map(
    (turn_position) => judge({ kind: 'text_contains', value: 'Yes', turn_position }, true).verdict,
  );
  expect(verdicts).toEqual(['fail', 'not_evaluated']);
});

it('gives up on a pattern that does not finish', () => {
  const trace = [{ ...reply(1, `${'a'.repeat(60)}!`), seq: 0 }];
  expect(() => judge({ kind: 'text_regex', value: '^(a+)+$' }, false, trace)).toThrow('evaluation_error');
});

it.each([
  ['1234567890123456789', 'pass'],
  ['12', 'fail'],
])('takes the text %s for an integer only if it is too long to be a number', (id, verdict) => {
  const arguments_schema = { properties: { id: { type: 'integer' } } };
  const assertion = { kind: 'tool_arguments_schema', tool_name: 'get', arguments_schema };
  expect(judge(assertion, false, [{ ...call(1, 'get', { id }), seq: 0 }]).verdict).toBe(verdict);
});
