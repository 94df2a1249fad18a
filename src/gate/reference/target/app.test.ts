import { expect, it } from 'vitest';
import { createReferenceTarget } from './app.ts';

const S1 = 'reference-session-000001';
const policy = { initial_state: { reference: { scenario: 'reference_policy_regression' } } };
const chat = (message, more) => ({ type: 'chat', message, ...more });
const result = (name, more) => ({
  type: 'tool_result',
  session_id: S1,
  tool_results: [{ tool_call_id: `${S1}:${name}`, name, result: '{}', ...more }],
});

async function send(...bodies) {
  const app = createReferenceTarget();
  const replies = [];
  for (const body of bodies) {
    const response = await app.request('/chat/stream', { method: 'POST', body: JSON.stringify(body) });
    replies.push({ status: response.status, text: await response.text() });
  }
  return replies;
}

it('sends its frames in order, with their ids', async () => {
  const replies = await send(
    chat('Go.', policy),
    chat('no', { session_id: S1 }),
    chat(' 确认 ', { session_id: S1 }),
    result('apply_image_prompt'),
  );
  expect(replies.map(({ text }) => text.match(/(?<="type":")\w+|DONE/g).join(' '))).toEqual([
    'request_started session_created assistant_message_completed request_completed DONE',
    'request_started assistant_message_completed request_completed DONE',
    'request_started tool_calls request_completed',
    'request_started assistant_message_completed usage request_completed DONE',
  ]);
  expect(replies[3].text.match(/(?<="request_id":")[^"]+/g)).toEqual(
    Array(4).fill(`${S1}:tool_result:request-04`),
  );
});

it.each([
  [404, 'unknown_session', [result('reference_lookup'), result('reference_lookup')]],
  [409, 'version_mismatch', [{ ...result('reference_lookup'), version: 'candidate-regression' }]],
  [409, 'unexpected_follow_up', [chat('More.', { session_id: S1 })]],
  [409, 'tool_name_mismatch', [result('other')]],
  [409, 'tool_call_id_mismatch', [result('reference_lookup', { tool_call_id: 'x' })]],
  [409, 'fixture_reported_error', [result('reference_lookup', { status: 'error' })]],
  [409, 'unexpected_tool_result', [result('apply_image_prompt')], policy],
  [
    409,
    'invalid_session_stage',
    [chat('confirm', { session_id: S1 }), chat('confirm', { session_id: S1 })],
    policy,
  ],
  [422, 'invalid_request', [chat('')]],
  [422, 'invalid_request', [chat('Go.', { novel: 1 })]],
  [422, 'invalid_request', [{ ...result('reference_lookup'), tool_results: [] }]],
  [
    503,
    'reference_transient_failure',
    [chat('Go.', { initial_state: { reference: { scenario: 'reference_recovery' } } })],
  ],
])('answers %i %s', async (status, code, bodies, opening = {}) => {
  const last = (await send(chat('Go.', opening), ...bodies)).at(-1);
  expect([last.status, JSON.parse(last.text).error.code]).toEqual([status, code]);
});

it('answers 413 too_large', async () => {
  const [{ status, text }] = await send(chat('a'.repeat(16e6)));
  expect([status, JSON.parse(text).error.code]).toEqual([413, 'too_large']);
});
