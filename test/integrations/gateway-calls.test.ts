import { describe, expect, it } from 'vitest';
import { FORMATS } from '../support/mock-provider.ts';
import { sharedGateway } from '../support/shared-gateway.ts';

const gateway = sharedGateway([], { tools: { 'delete_*': { verdict: 'ask' } } });

const messages = [{ role: 'user', content: 'What are the weather and the time in Oslo?' }];
const OSLO = '{"city":"Oslo"}';
const piece = (name, args, more = {}) => ({ ...more, function: { name, arguments: args } });
const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
const streamOf = (...deltas) => [...deltas.map((delta) => chunk(delta)), chunk({}, 'tool_calls'), '[DONE]'];
const gathered = (parts, field) =>
  parts.flatMap(({ choices: [choice] }) => (choice.delta ?? choice.message)[field] ?? []);

describe('a streamed chat call', () => {
  const [weather, time] = [
    ['get_weather', OSLO],
    ['get_time', OSLO],
  ];
  const noId = { id: '' };
  const first = { index: 0 };

  it.each([
    ['empty ids, in one chunk', [[piece(...weather, noId), piece(...time, noId)]], [weather, time]],
    ['empty ids, in two chunks', [[piece(...weather, noId)], [piece(...time, noId)]], [weather, time]],
    ['no arguments', [[piece('get_weather', '', noId)], [piece(...time, noId)]], [['get_weather', ''], time]],
    ['the same tool twice', [[piece(...time)], [piece(...time)]], [time, time]],
    ['one index for all', [[piece(...weather, first)], [piece(...time, first)]], [weather, time]],
    ['one id for all', [[piece(...weather, { id: 'a' })], [piece(...time, { id: 'a' })]], [weather, time]],
    [
      'one index for all, in pieces',
      [
        [piece(...weather, { ...first, id: 'a' })],
        [piece('get_time', '', { ...first, id: 'b' })],
        [piece(undefined, OSLO, first)],
      ],
      [weather, time],
    ],
    [
      'its name in every piece',
      ['{"city"', ':"Oslo"}', ''].map((args) => [piece('get_time', args, first)]),
      [time],
    ],
  ])('is separated from the next with %s', async (_how, deltas, expected) => {
    const events = streamOf(...deltas.map((tool_calls) => ({ tool_calls })));
    const calls = gathered((await gateway.send('chat', { messages }, events)).parts, 'tool_calls');
    expect(calls.map((call) => [call.function.name, call.function.arguments])).toEqual(expected);
    expect(calls.map(({ index }) => index)).toEqual([...expected.keys()]);
    expect(calls[0].id).toBe(deltas[0][0].id);
  });

  it.each([OSLO, '{}'])(
    'does not run twice when %s is followed by the whole call, under one id',
    async (args) => {
      const deltas = [args, OSLO].map((json) => ({
        tool_calls: [piece('get_time', json, { ...first, id: 'a' })],
      }));
      const { parts, held } = await gateway.send('chat', { messages }, streamOf(...deltas));
      expect([gathered(parts, 'tool_calls'), held]).toEqual([[], ['get_time']]);
    },
  );

  it('keeps a long integer in arguments that come as an object', async () => {
    const args = '{"id":1234567890123456789,"scale":1.0}';
    const event = JSON.stringify(chunk({ tool_calls: [piece('get_post', 'ARGS', first)] }, 'tool_calls'));
    const { parts } = await gateway.send('chat', { messages }, [event.replace('"ARGS"', args)]);
    expect(gathered(parts, 'tool_calls')[0].function.arguments).toBe(args);
  });
});

describe('when the first of several calls is held', () => {
  const calls = (signed) => [
    piece('delete_account', '{}', { index: 0, id: 'a', ...signed }),
    piece('get_time', OSLO, { index: 1, id: 'b' }),
  ];
  const replyOf = (message, stream) => (stream ? streamOf(message) : { choices: [{ message }] });

  it.each([false, true])("Gemini's signature moves to the next, streamed: %s", async (stream) => {
    const extra_content = { google: { thought_signature: 'signed' } };
    const reply = replyOf({ tool_calls: calls({ extra_content }) }, stream);
    const { parts } = await gateway.send('chat', { messages }, reply);
    expect(gathered(parts, 'tool_calls')).toMatchObject([{ id: 'b', extra_content }]);
  });

  it.each([false, true])("OpenRouter's signature names the next, streamed: %s", async (stream) => {
    const signature = { type: 'reasoning.encrypted', format: 'google-gemini-v1', data: 'signed', id: 'a' };
    const reply = replyOf({ tool_calls: calls(), reasoning_details: [signature] }, stream);
    const { parts } = await gateway.send('chat', { messages }, reply);
    expect(gathered(parts, 'reasoning_details')).toEqual([{ ...signature, id: 'b' }]);
  });

  it('a reasoning item goes back to the provider straight before the next', async () => {
    const reasoning = { id: 'rs_1', type: 'reasoning', summary: [] };
    const { output } = FORMATS.responses.whole({
      calls: ['delete_account', 'get_time'].map((name) => ({ id: name, name, args: {} })),
    });
    const { body } = await gateway.send('responses', { input: messages }, { output: [reasoning, ...output] });
    const { received } = await gateway.send('responses', { input: [...messages, ...body.output] });
    expect(JSON.parse(received).input.slice(1)).toEqual([
      { role: 'assistant', content: expect.stringContaining('not been carried out') },
      reasoning,
      output[1],
    ]);
  });
});

it('spends an approval on one of two calls that are alike, ids and all', async () => {
  const call = { type: 'function_call', call_id: '', name: 'delete_account', arguments: '{}' };
  const ask = (output) => gateway.send('responses', { input: messages }, { output }, 'one');
  const { body } = await ask([call]);
  await gateway.asApprover('POST', `/approvals/${body.mantlet.held[0].approval.id}/approve`);
  expect((await ask([call, call])).body.output.map(({ type }) => type)).toEqual(['function_call', 'message']);
});
