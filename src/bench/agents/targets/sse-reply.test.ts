import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readSseEvents, SseReply } from './sse-reply.ts';

async function read(...chunks) {
  const reply = new SseReply();
  for await (const frame of readSseEvents(chunks.map((chunk) => Buffer.from(chunk)))) reply.add(frame);
  return reply;
}

const LINES = [
  '\ufeffdata: {"type":"session_started","session_id":"s1"}',
  ': a comment, with data: in it',
  'event: message',
  'data:{"type":"assistant_text_delta","data":{"text":"确认 😀"}}',
  'data: not JSON',
  'data: [1]',
  'data: {"type":"novel","data":{"text":"no"}}',
  '',
  'data: {"type":"text_delta","data":"x","text":" é"}',
  'data: {"type":"assistant_message_completed","data":{"text":"dropped","refusal":true}}',
  'data: {"type":"tool_calls","data":{"tool_calls":[{"tool_call_id":"a","name":"t","arguments":{"n":1}},{"id":"b","name":"u","input":"{\\"m\\":2}"}]}}',
  'data: {"type":"usage","data":{"prompt_tokens":4,"outputTokens":6}}',
];

const EXPECTED = {
  sessionId: 's1',
  reply: {
    text: '确认 😀 é',
    isRefusal: true,
    callsFirst: false,
    calls: [
      { id: 'a', tool: 't', args: { n: 1 } },
      { id: 'b', tool: 'u', args: { m: 2 } },
    ],
    tokens: { input: 4, output: 6, total: 10 },
  },
};

it.each(['\n', '\r\n', '\r', '\n\n'])(
  'reads the same reply wherever it is split, with %j between lines',
  async (between) => {
    for (const end of ['', between, `${between}data: [DONE]`]) {
      const bytes = Buffer.from(LINES.join(between) + end);
      for (let at = 0; at <= bytes.length; at++)
        expect(await read(bytes.subarray(0, at), bytes.subarray(at))).toMatchObject(EXPECTED);
      expect(await read(...[...bytes].map((byte) => [byte]))).toMatchObject(EXPECTED);
    }
  },
);

it('takes a body that ends inside an event for an error', async () => {
  const line = 'data: {"type":"text_delta","data":{"text":"é"}}';
  const bytes = Buffer.from(line);
  for (let at = 'data:'.length; at < bytes.length; at++)
    await expect(read(`${line}\n`, bytes.subarray(0, at))).rejects.toThrow('target_unreachable');
});

it('gives only its own errors, whatever an event holds', async () => {
  const types = fc.constantFrom(
    'session_created',
    'text_delta',
    'assistant_message_completed',
    'tool_calls',
    'usage',
    'constructor',
  );
  const odd = fc.oneof(fc.jsonValue(), fc.constant({ toString: 1 }));
  const data = fc.dictionary(
    fc.constantFrom('text', 'session_id', 'tool_calls', 'total_tokens', 'refusal'),
    odd,
  );
  const property = fc.asyncProperty(fc.oneof(types, odd), data, async (type, fields) => {
    const error = await read(`data: ${JSON.stringify({ type, data: fields })}\n`).then(
      () => undefined,
      (thrown) => thrown,
    );
    expect(error?.name ?? 'TargetError').toBe('TargetError');
  });
  await fc.assert(property, { seed: 3, numRuns: 500 });
});

it('does not skip a call whose JSON is broken', async () => {
  const line = 'data: {"type": "tool_calls", "tool_calls": [{"name": "refund", "input": {"sum": NaN}}]}\n';
  await expect(read(line)).rejects.toMatchObject({ code: 'validation_error' });
});

it.each(['{"id": 1234567890123456789}', '"{\\"id\\": 1234567890123456789}"'])(
  'keeps the digits of %s',
  async (input) => {
    const { reply } = await read(
      `data: {"type": "tool_calls", "tool_calls": [{"name": "t", "input": ${input}}]}\n`,
    );
    expect(reply.calls[0].args).toEqual({ id: '1234567890123456789' });
  },
);
