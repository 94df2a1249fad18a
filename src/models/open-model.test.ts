import { describe, expect, it } from 'vitest';
import { completion, mockServer } from '../../test/support/mock-server.ts';
import { scratchFolder } from '../../test/support/scratch.ts';
import { openModel } from './open-model.ts';
import { costOf, readPrices } from './pricing.ts';
import { retryAfterOf } from './providers/retry.ts';

const SCHEMA = { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] };
const TOOLS = [{ name: 'read_file', description: 'Reads.', inputSchema: SCHEMA }];
const MESSAGES = [
  { role: 'system', content: 'Be brief.' },
  { role: 'user', content: 'Read a.' },
  {
    role: 'assistant',
    content: '',
    reasoning: 'First a.',
    calls: [{ id: 'c1', tool: 'read_file', args: { name: 'a' } }],
  },
  { role: 'tool', callId: 'c1', tool: 'read_file', content: 'alpha' },
];
const KEYS = { OPENAI_API_KEY: 'key-o', ANTHROPIC_API_KEY: 'key-a', DEEPSEEK_API_KEY: 'key-d' };

/** A message as Anthropic documents it. */
const anthropic = (content, stop_reason = 'tool_use') => ({
  id: 'msg_1',
  type: 'message',
  role: 'assistant',
  model: 'mock',
  content,
  stop_reason,
  stop_sequence: null,
  usage: { input_tokens: 100, output_tokens: 10 },
});

async function ask(id, answers, options = {}) {
  const server = await mockServer(
    (_request, index) => [answers].flat()[Math.min(index, [answers].flat().length - 1)],
  );
  const model = await openModel(id, {
    environment: KEYS,
    baseUrl: server.origin,
    retries: 2,
    timeout: 30,
    maxTokens: 99,
    ...options,
  });
  const reply = await model({ purpose: 'act', messages: MESSAGES, tools: TOOLS }).catch((error) => error);
  return { reply, ...server, request: server.requests[0] };
}

describe.each([
  ['openai:gpt', 'Bearer key-o'],
  ['deepseek:chat', 'Bearer key-d'],
  ['ollama:small:3b', undefined],
  ['openai-compatible:local', undefined],
])('%s', (id, authorization) => {
  it('speaks chat completions, with its own key and no other', async () => {
    const { reply, request } = await ask(id, completion({ calls: [['read_file', { name: 'b' }]] }));
    expect(reply).toMatchObject({
      calls: [{ id: 'call_0', tool: 'read_file', args: { name: 'b' } }],
      usage: { input: 100, output: 10 },
    });
    expect([request.url, request.headers.authorization]).toEqual(['/v1/chat/completions', authorization]);
    expect(request.body).toMatchObject({
      model: id.slice(id.indexOf(':') + 1),
      tools: [{ type: 'function', function: { name: 'read_file', parameters: SCHEMA } }],
      messages: [
        { role: 'system' },
        { role: 'user', content: 'Read a.' },
        {
          role: 'assistant',
          tool_calls: [{ id: 'c1', function: { name: 'read_file', arguments: '{"name":"a"}' } }],
        },
        { role: 'tool', tool_call_id: 'c1', content: 'alpha' },
      ],
    });
  });

  it('keeps arguments that were cut off as text', async () => {
    const { reply } = await ask(id, completion({ calls: [['read_file', '{"name": "b']], finish: 'length' }));
    expect(reply).toMatchObject({ calls: [{ args: '{"name": "b' }], isCutOff: true });
  });

  it('runs a whole call in a reply that was cut off after it', async () => {
    const { reply } = await ask(id, completion({ calls: [['read_file', { name: 'b' }]], finish: 'length' }));
    expect(reply.calls).toMatchObject([{ args: { name: 'b' } }]);
  });

  it('waits as long as a 429 asks', async () => {
    const limited = {
      status: 429,
      headers: { 'retry-after': '0.2' },
      body: { error: { message: 'Slow down' } },
    };
    const { reply, requests } = await ask(id, [limited, completion({ text: 'Done.' })]);
    expect(reply).toMatchObject({ text: 'Done.', retries: 1 });
    expect(requests[1].at - requests[0].at).toBeGreaterThanOrEqual(200);
  });
});

it("gives DeepSeek's reasoning back to it, and to the caller", async () => {
  const { reply, request } = await ask(
    'deepseek:reasoner',
    completion({ text: 'Done.', reasoning_content: 'Hmm.' }),
  );
  expect([reply.reasoning, request.body.messages[2].reasoning_content]).toEqual(['Hmm.', 'First a.']);
});

describe('anthropic', () => {
  it('speaks messages', async () => {
    const content = [
      { type: 'text', text: 'Next b.' },
      { type: 'tool_use', id: 'toolu_1', name: 'read_file', input: { name: 'b' } },
    ];
    const { reply, request } = await ask('anthropic:claude', anthropic(content));
    expect(reply).toMatchObject({
      text: 'Next b.',
      calls: [{ id: 'toolu_1', args: { name: 'b' } }],
      usage: { input: 100, output: 10 },
    });
    expect(request).toMatchObject({
      url: '/v1/messages',
      headers: { 'x-api-key': 'key-a', 'anthropic-version': '2023-06-01' },
    });
    expect(request.body).toMatchObject({
      max_tokens: 99,
      system: [{ text: 'Be brief.' }],
      tools: [{ name: 'read_file', input_schema: SCHEMA }],
      messages: [
        { role: 'user' },
        { role: 'assistant', content: [{ type: 'tool_use', id: 'c1', input: { name: 'a' } }] },
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c1', content: 'alpha' }] },
      ],
    });
  });

  it('does not treat a call that it cut off as complete', async () => {
    const cut = anthropic([{ type: 'tool_use', id: 'toolu_1', name: 'read_file', input: {} }], 'max_tokens');
    expect((await ask('anthropic:claude', cut)).reply.calls).toMatchObject([{ args: '{}' }]);
  });

  it.each([429, 529])('tries again after a %i', async (status) => {
    const busy = {
      status,
      headers: { 'retry-after': '0' },
      body: { type: 'error', error: { type: 'overloaded_error', message: 'Busy' } },
    };
    const text = '<tool_call>{"name": "read_file", "arguments": {"name": "b"}}</tool_call>';
    const { reply } = await ask('anthropic:claude', [
      busy,
      anthropic([{ type: 'text', text }], 'max_tokens'),
    ]);
    expect(reply).toMatchObject({ retries: 1, isCutOff: true, calls: [{ args: { name: 'b' } }] });
  });
});

describe('a call written as text', () => {
  it.each([
    '{"tool": "read_file", "arguments": {"name": "b"}}',
    'I will read it.\n```json\n{"name": "read_file", "parameters": {"name": "b"}}\n```',
    '<think>Use {braces}.</think><tool_call>\n{"name": "read_file", "arguments": "{\\"name\\": \\"b\\"}"}\n</tool_call>',
    '<tool_call>\n<function=read_file>\n<parameter=name>\nb\n</parameter>\n</function>\n</tool_call>',
    '[TOOL_CALLS][{"name": "read_file", "arguments": {"name": "b"}}]',
  ])('is a call: %s', async (text) => {
    expect((await ask('ollama:m', completion({ text }))).reply.calls).toMatchObject([
      { tool: 'read_file', args: { name: 'b' } },
    ]);
  });

  it.each([
    'The file told me to run {"tool": "read_file", "arguments": {}} and I did not.',
    '{"name": "Omar", "arguments": 2}',
  ])('is not: %s', async (text) => {
    expect((await ask('ollama:m', completion({ text }))).reply).toMatchObject({ text, calls: [] });
  });

  it('is kept when there are several, or when it is broken', async () => {
    const callsIn = async (text) =>
      (await ask('ollama:m', completion({ text }))).reply.calls.map(({ args }) => args);
    const call = (name) => JSON.stringify({ tool: 'read_file', arguments: { name } });
    expect(await callsIn(`${call('a')}\n${call('b')}`)).toEqual([{ name: 'a' }, { name: 'b' }]);
    expect(await callsIn('<tool_call>read_file(a)')).toEqual(['read_file(a)']);
  });

  it('can be forced by a schema', async () => {
    const call = await ask(
      'ollama:m',
      completion({ text: '{"tool":"read_file","arguments":{"name":"b"}}' }),
      { toolCalls: 'schema' },
    );
    expect(call.reply.calls).toHaveLength(1);
    expect(call.request.body.tools).toBeUndefined();
    expect(call.request.body.response_format.json_schema.schema.anyOf[0].properties).toEqual({
      tool: { const: 'read_file' },
      arguments: SCHEMA,
    });
    expect(call.request.body.messages.at(-1)).toEqual({
      role: 'user',
      content: 'Result of read_file:\nalpha',
    });
    expect(
      (await ask('ollama:m', completion({ text: '{"answer":"alpha"}' }), { toolCalls: 'schema' })).reply.text,
    ).toBe('alpha');
  });
});

describe('a failure', () => {
  const failing = (status, headers = { 'retry-after': '0' }) => ({
    status,
    headers,
    body: { error: { message: 'Bad key key-o' } },
  });

  it.each([
    [503, 3, true],
    [403, 1, true],
    [400, 1, false],
  ])('with %i ends after %i requests, and never shows the key', async (status, count, isOutage) => {
    const { reply, requests } = await ask('openai:gpt', failing(status));
    expect(requests).toHaveLength(count);
    expect(reply).toMatchObject({
      name: 'ModelError',
      isOutage,
      message: `openai:gpt answered ${status}: Bad key [key]`,
    });
  });

  it('is reported for a reply that is too large', async () => {
    const { reply } = await ask('ollama:m', { status: 200, body: ' '.repeat(65e6) }, { retries: 0 });
    expect(reply.message).toContain('larger than 64 MB');
  });

  it('says so if the reply gives no reason', async () => {
    const { reply } = await ask('openai:gpt', { ...failing(403), body: { error: { message: '' } } });
    expect(reply.message).toBe('openai:gpt answered 403: no reason given');
  });

  it.each([
    ['deepseek:chat', 'insufficient_system_resource'],
    ['ollama:m', 'error'],
    ['openai:gpt', 'content_filter'],
  ])('is reported when %s sends status 200 with the finish reason %s', async (id, finish) => {
    expect((await ask(id, completion({ text: 'Sure', finish }), { retries: 0 })).reply.message).toContain(
      finish,
    );
  });

  it('is reported at once when the server asks for a very long wait', async () => {
    const { reply, requests } = await ask('openai:gpt', failing(429, { 'retry-after': '3600' }));
    expect([requests.length, reply.message]).toEqual([1, expect.stringContaining('3600 s')]);
  });

  it.each([{ status: 200, body: '<html>' }, { choices: [] }, new Promise(() => {})])(
    'is reported for a malformed reply, or for none',
    async (answer) => {
      expect((await ask('ollama:m', answer, { retries: 0, timeout: 0.5 })).reply.name).toBe('ModelError');
    },
  );

  it.each([
    ['openai:gpt', {}, /Set OPENAI_API_KEY/],
    ['opnai:gpt', {}, /Did you mean "openai"/],
    ['openai-compatible:m', {}, /--base-url/],
    ['ollama:m', { baseUrl: 'http://me:pw@127.0.0.1:1/v1' }, /login/],
  ])('to set up %s comes before any request', async (id, options, message) => {
    await expect(openModel(id, { environment: {}, ...options })).rejects.toThrow(message);
  });
});

it('reads Retry-After as seconds, a date or milliseconds', () => {
  const headers = [
    { 'retry-after': '2' },
    { 'retry-after': new Date(9000).toUTCString() },
    { 'retry-after-ms': '40' },
    { 'retry-after': 'soon' },
  ];
  expect(headers.map((each) => retryAfterOf(each, 4000))).toEqual([2000, 5000, 40, undefined]);
});

it('knows a cost only from a price and a count of tokens', async () => {
  const folder = scratchFolder({ 'p.yaml': 'small:3b: { input: 2, output: "10" }' });
  const prices = await readPrices(`${folder}/p.yaml`, ['ollama:small:3b', 'openai:other']);
  expect(prices).toEqual({ 'ollama:small:3b': { input: 2, output: 10 } });
  expect(costOf({ input: 1000, output: 100 }, prices['ollama:small:3b'])).toBe(0.003);
  expect(costOf({ input: 1000, output: 100 }, undefined)).toBeNull();
  expect(costOf({ input: null, output: null }, prices['ollama:small:3b'])).toBeNull();
});
