import { afterEach, describe, expect, it, vi } from 'vitest';
import { completion, mockServer } from '../../../test/support/mock-server.ts';
import { openModel } from '../open-model.ts';

const TOOLS = [{ name: 'read_file', description: 'Reads.', inputSchema: { type: 'object' } }];
const KEYS = { OPENAI_API_KEY: 'key-o', ANTHROPIC_API_KEY: 'key-a', MANTLET_API_KEY: 'key-m' };
const ASK = { purpose: 'act', tools: TOOLS, messages: [{ role: 'user', content: 'Read a.' }] };
const READ = [['read_file', { name: 'a' }]];
const DONE = completion({ text: 'Done.' });

const anthropic = (content, stop_reason = 'tool_use') => ({
  type: 'message',
  content,
  stop_reason,
  usage: { input_tokens: 100, output_tokens: 10 },
});
const failure = (status, body, headers = {}) => ({
  status,
  body,
  headers: { 'retry-after': '0', ...headers },
});

async function open(id, answers, { path = '', ...options } = {}) {
  const server = await mockServer((_request, index) => answers[Math.min(index, answers.length - 1)]);
  const settings = { environment: KEYS, baseUrl: server.origin + path, retries: 3, timeout: 30, ...options };
  const model = await openModel(id, settings);
  return { ...server, ask: (request = ASK) => model(request).catch((error) => error) };
}

/** Answers the model's first call, and returns the request that this makes. */
async function secondRequest({ ask, requests }) {
  const { text, reasoning, calls, providerData } = await ask();
  const results = calls.map(({ id, tool }) => ({ role: 'tool', callId: id, tool, content: 'alpha' }));
  const said = { role: 'assistant', content: text, reasoning, calls, providerData };
  await ask({ ...ASK, messages: [...ASK.messages, said, ...results] });
  return requests.at(-1).body;
}

afterEach(() => void vi.unstubAllEnvs());

describe('signed reasoning goes back unchanged', () => {
  it("on the call that had Gemini's signature", async () => {
    const reply = completion({ calls: [...READ, ...READ] });
    const extra_content = { google: { thought_signature: 'SIG' } };
    Object.assign(reply.choices[0].message.tool_calls[0], { extra_content });
    const { messages } = await secondRequest(await open('openai-compatible:m', [reply, DONE]));
    expect(messages[1].tool_calls.map((call) => call.extra_content)).toEqual([extra_content, undefined]);
  });

  it("as OpenRouter's reasoning_details", async () => {
    const reasoning_details = [{ type: 'reasoning.encrypted', data: 'SIG', index: 0 }];
    const reply = completion({ calls: READ, reasoning: 'Hmm.', reasoning_details });
    const { messages } = await secondRequest(await open('openai-compatible:m', [reply, DONE]));
    expect(messages[1]).toMatchObject({ reasoning_details, reasoning_content: 'Hmm.' });
  });

  it("as Anthropic's blocks, in their order", async () => {
    const content = [
      { type: 'thinking', thinking: ' First a.\n', signature: 'SIG1' },
      { type: 'redacted_thinking', data: 'SIG2' },
      { type: 'text', text: 'Reading.' },
      { type: 'thinking', thinking: '', signature: 'SIG3' },
      { type: 'tool_use', id: 'toolu_1', name: 'read_file', input: { name: 'a' } },
    ];
    const { messages } = await secondRequest(await open('anthropic:m', [anthropic(content)]));
    expect(messages[1].content).toEqual(content);
  });
});

it.each([
  [404, 'This model is only supported in v1/responses and not in v1/chat/completions.'],
  [400, 'Function tools are not supported in /v1/chat/completions. To use function tools, use /v1/responses'],
])('moves to the Responses API for good after a %i that asks for it', async (status, message) => {
  const thought = { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'SIG' };
  const call = { type: 'function_call', id: 'fc_1', call_id: 'c1', name: 'read_file', arguments: '{}' };
  const response = { id: 'r', output: [thought, call], usage: { input_tokens: 9, output_tokens: 1 } };
  const server = await open('openai:gpt-5-pro', [failure(status, { error: { message } }), response]);
  expect(await secondRequest(server)).toMatchObject({
    store: false,
    include: ['reasoning.encrypted_content'],
    tools: [{ name: 'read_file', strict: false }],
    input: [{ role: 'user' }, thought, { call_id: 'c1' }, { type: 'function_call_output', output: 'alpha' }],
  });
  expect(server.requests.map(({ url }) => url)).toEqual([
    '/v1/chat/completions',
    '/v1/responses',
    '/v1/responses',
  ]);
});

it.each(['/proxy', '/proxy/v1'])("takes Anthropic's address as %s", async (path) => {
  const { ask, requests } = await open('anthropic:m', [anthropic([], 'end_turn')], { path });
  await ask();
  expect(requests[0].url).toBe('/proxy/v1/messages');
});

describe.each(['openai:m', 'openai-compatible:m', 'anthropic:m'])('an error of %s', (id) => {
  it('is tried again if a 200 holds a 429', async () => {
    const { ask, requests } = await open(id, [failure(200, { error: { code: 429, message: 'Slow down' } })]);
    expect([(await ask()).message, requests.length]).toEqual([`${id} answered 429: Slow down`, 4]);
  });

  it.each([
    [[{ error: { code: 400, message: 'No signature' } }]],
    [{ error: 'No signature' }],
    [{ object: 'error', message: 'No signature' }],
    [{ detail: 'No signature' }],
  ])('keeps the message of %j', async (body) => {
    const { ask } = await open(id, [failure(400, body)]);
    expect((await ask()).message).toBe(`${id} answered 400: No signature`);
  });
});

it.each([
  [401, { message: 'Incorrect API key provided.' }, 'Incorrect API key provided. Check OPENAI_API_KEY.'],
  [429, { message: 'No quota', code: 'insufficient_quota' }, 'credit'],
  [404, { message: 'No such model' }, "model's name"],
])('treats a %i as permanent, and does not retry', async (status, error, hint) => {
  const { ask, requests } = await open('openai:m', [failure(status, { error })]);
  expect(await ask()).toMatchObject({ isRefusal: true, message: expect.stringContaining(hint) });
  expect(requests).toHaveLength(1);
});

it("obeys the server's x-should-retry", async () => {
  const { ask, requests } = await open('openai:m', [failure(500, {}, { 'x-should-retry': 'false' })]);
  await ask();
  expect(requests).toHaveLength(1);
});

it.each([
  ['openai:m', completion({ finish: 'content_filter' })],
  ['openai-compatible:m', completion({ finish: 'content_filter: PROHIBITED_CONTENT' })],
  ['anthropic:m', anthropic([], 'refusal')],
  ['openai:m', failure(400, { error: { code: 'content_filter', message: 'Filtered' } })],
  ['anthropic:m', failure(400, { error: { message: 'Output blocked by content filtering policy' } })],
  [
    'openai-compatible:m',
    failure(403, { error: { code: 403, message: 'x', metadata: { flagged_input: 'y' } } }),
  ],
])("tells the content filter of %s from a model's failure", async (id, answer) => {
  expect(await (await open(id, [answer])).ask()).toMatchObject({ isFiltered: true, isOutage: false });
});

it("treats a model's own refusal as its answer", async () => {
  const { ask } = await open('openai:m', [completion({ refusal: 'I will not.' })]);
  expect(await ask()).toMatchObject({ text: 'I will not.', calls: [] });
});

it.each(['tool_calls', 'function_call_filter: MALFORMED_FUNCTION_CALL'])(
  'is an error if the reply ends with %s and has no call',
  async (finish) => {
    const { ask } = await open('openai-compatible:m', [completion({ text: 'Sure.', finish })]);
    expect((await ask()).message).toContain('did not pass the call on');
  },
);

it.each([
  [
    { prompt_tokens: 100, completion_tokens: 10, total_tokens: 900 },
    { input: 100, output: 800 },
  ],
  [
    { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 },
    { input: null, output: null },
  ],
])('counts the tokens of %j', async (usage, counted) => {
  expect((await (await open('openai-compatible:m', [{ ...DONE, usage }])).ask()).usage).toEqual(counted);
});

describe.each(['openai:m', 'ollama:m'])('cached tokens of %s', (id) => {
  it.each([
    [{ prompt_tokens: 964, prompt_tokens_details: { cached_tokens: 900 } }],
    [{ prompt_tokens: 964, total_tokens: 974, cache_read_input_tokens: 900 }],
    [{ prompt_tokens: 64, prompt_tokens_details: { cached_tokens: 900 } }],
    [{ prompt_tokens: 64, cache_read_input_tokens: 800, cache_creation_input_tokens: 100 }],
    [{ prompt_tokens: 864, total_tokens: 974, prompt_tokens_details: { cached_tokens: 100 } }],
    [{ prompt_tokens: 64 }, { cache_n: 900, prompt_n: 64 }],
  ])('count once in %j', async (usage, timings) => {
    const { ask } = await open(id, [{ ...DONE, usage: { ...usage, completion_tokens: 10 }, timings }]);
    expect((await ask()).usage).toEqual({ input: 964, output: 10 });
  });
});

it.each([
  ['anthropic:m', anthropic([{ type: 'tool_use', id: 't', name: 'read_file', input: { id: 'LONG' } }])],
  [
    'ollama:m',
    completion({ text: '<tool_call>{"name": "read_file", "arguments": {"id": LONG}}</tool_call>' }),
  ],
])('keeps the digits of a 64-bit id in a call of %s', async (id, reply) => {
  const body = JSON.stringify(reply).replace(/"LONG"|LONG/, '1234567890123456789');
  const { calls } = await (await open(id, [{ status: 200, body }])).ask();
  expect(calls[0].args).toEqual({ id: '1234567890123456789' });
});

describe('a key', () => {
  it('does not follow a redirect', async () => {
    const other = await mockServer(() => DONE);
    const { ask } = await open('openai:m', [failure(307, {}, { location: `${other.url}/chat/completions` })]);
    expect([(await ask()).message, other.requests]).toEqual([expect.stringContaining('redirect'), []]);
  });

  it.each([
    [{ MANTLET_API_KEY: 'key-m' }, undefined],
    [{ OLLAMA_API_KEY: 'key-l' }, 'Bearer key-l'],
  ])("for Ollama is Ollama's own: %j", async (environment, sent) => {
    const { ask, requests } = await open('ollama:m', [DONE], { environment });
    await ask();
    expect(requests[0].headers.authorization).toBe(sent);
  });

  it('of the shell does not go to a server that only .env names', async () => {
    const openWith = (OPENAI_BASE_URL) =>
      openModel('openai:m', { environment: { ...KEYS, OPENAI_BASE_URL } });
    vi.stubEnv('OPENAI_BASE_URL', undefined).stubEnv('OPENAI_API_KEY', undefined);
    await openWith('https://proxy.example/v1');
    vi.stubEnv('OPENAI_API_KEY', 'key-o');
    await expect(openWith('https://proxy.example/v1')).rejects.toThrow(
      '.env would send OPENAI_API_KEY from your environment to https://proxy.example.',
    );
    await openWith('http://127.0.0.1:1/v1');
    vi.stubEnv('OPENAI_BASE_URL', 'https://proxy.example/v1');
    await openWith('https://proxy.example/v1');
  });

  it("of a worker goes only to the worker's own address", async () => {
    const environment = { ...KEYS, MANTLET_BASE_URL: 'https://own.example/v1' };
    const { ask, requests } = await open('openai-compatible:m', [failure(401, {})], {
      environment,
      senderAddresses: {},
    });
    expect((await ask()).message).toContain('only to the address in its own MANTLET_BASE_URL');
    expect(requests[0].headers.authorization).toBeUndefined();
  });
});
