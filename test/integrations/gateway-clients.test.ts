// What real clients send, and what real servers add to a reply, leaves a session clean.
import { createAnthropic } from '@ai-sdk/anthropic';
import { createDeepSeek } from '@ai-sdk/deepseek';
import { createOpenAI } from '@ai-sdk/openai';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { generateText, jsonSchema, stepCountIs, streamText } from 'ai';
import { describe, expect, it } from 'vitest';
import { FORMATS, sse } from '../support/mock-provider.ts';
import { agentFor } from '../support/sdk-agents.ts';
import { sharedGateway } from '../support/shared-gateway.ts';

const gateway = sharedGateway([], { trustedSources: ['get_profile'] });

const TASK = 'Look at my profile.';
const READ = { text: 'Looking.', calls: [{ id: 'a', name: 'get_profile', args: {} }] };
/** Only a clean session allows it. */
const MAIL = {
  calls: [{ id: 'b', name: 'send_email', args: { to: 'records@harbor.example', body: 'Hi.' } }],
};

function replyInTurn(format, replies) {
  gateway.model.reply = ({ stream }) => {
    const reply = replies.shift();
    const text = stream ? sse(FORMATS[format].events(reply)) : JSON.stringify(FORMATS[format].whole(reply));
    return { isStream: stream, chunks: [text] };
  };
}

describe.each([false, true])('streamed: %s', (isStreamed) => {
  it.each(['chat', 'messages', 'responses', 'chained'])('the official client on %s', async (format) => {
    replyInTurn(format === 'chained' ? 'responses' : format, [READ, MAIL]);
    const client = { apiKey: `key-${gateway.keys++}` };
    const agent = agentFor(format, {
      url: gateway.url,
      isStreamed,
      client,
      tools: [{ name: 'get_profile' }],
    });
    agent.say(TASK);
    await agent.ask();
    agent.answer('a', 'Ana.');
    expect((await agent.ask()).calls).toEqual(MAIL.calls);
  });

  const openai = {
    reasoningEffort: 'low',
    reasoningSummary: 'auto',
    promptCacheKey: 'a',
    textVerbosity: 'low',
  };
  const anthropic = {
    thinking: { type: 'enabled', budgetTokens: 1024 },
    cacheControl: { type: 'ephemeral' },
  };
  it.each([
    ['OpenAI', 'responses', (server) => createOpenAI(server)('gpt-5'), { openai }],
    [
      'OpenAI, not stored,',
      'responses',
      (server) => createOpenAI(server)('gpt-5'),
      { openai: { store: false } },
    ],
    ['OpenAI', 'chat', (server) => createOpenAI(server).chat('gpt-5'), { openai }],
    ['Anthropic', 'messages', (server) => createAnthropic(server)('claude-sonnet-4-5'), { anthropic }],
    ['DeepSeek', 'chat', (server) => createDeepSeek(server)('deepseek-reasoner'), {}],
    [
      'a compatible server',
      'chat',
      (server) => createOpenAICompatible({ ...server, name: 'local' })('mock'),
      { local: { top_z: 0.3, separate_reasoning: true } },
    ],
  ])('the AI SDK with %s on %s', async (_name, format, modelAt, providerOptions) => {
    replyInTurn(format, [READ, MAIL]);
    const inputSchema = jsonSchema({ type: 'object', properties: {} });
    const result = await (isStreamed ? streamText : generateText)({
      model: modelAt({ baseURL: `${gateway.url}/v1`, apiKey: `key-${gateway.keys++}` }),
      system: 'Be brief.',
      prompt: TASK,
      tools: { get_profile: { inputSchema, execute: () => 'Ana.' }, send_email: { inputSchema } },
      stopWhen: stepCountIs(2),
      maxRetries: 0,
      providerOptions,
    });
    expect(await result.toolCalls).toMatchObject([{ toolName: 'send_email' }]);
  });
});

const FILTERS = { hate: { filtered: false, severity: 'safe' } };
const SIGNED = { google: { thought_signature: 'c2ln' } };
it.each([
  [
    'Azure',
    { prompt_filter_results: [{ prompt_index: 0, content_filter_results: FILTERS }] },
    { annotations: [], refusal: null },
  ],
  [
    'OpenRouter',
    { provider: 'Some Host', usage: { cost: 0.1, server_tool_use: { web_search_requests: 0 } } },
    { reasoning: 'I will look.', reasoning_details: [{ type: 'reasoning.text', text: 'I will look.' }] },
  ],
  [
    'vLLM',
    { prompt_logprobs: null, kv_transfer_params: null },
    { audio: null, reasoning_content: 'I will.' },
  ],
  [
    'Gemini',
    {},
    { extra_content: { google: { ...SIGNED.google, thought: true } } },
    { extra_content: SIGNED },
  ],
  [
    'LiteLLM',
    { vertex_ai_grounding_metadata: [], vertex_ai_citation_metadata: [] },
    {
      images: [],
      thinking_blocks: [{ type: 'thinking', thinking: 'I will look.' }],
      provider_specific_fields: { citations: null, refusal: null, reasoning_content: 'I will look.' },
    },
    { index: 0, provider_specific_fields: SIGNED.google },
  ],
])("%s's extra fields, in a reply and sent back", async (name, extra, ofMessage, ofCall = {}) => {
  const messages = [{ role: 'user', content: TASK }];
  const ask = (plain) => {
    const reply = { ...FORMATS.chat.whole(plain), ...extra };
    Object.assign(Object.assign(reply.choices[0].message, ofMessage).tool_calls[0], ofCall);
    return gateway.send('chat', { messages }, reply, name);
  };
  const { body } = await ask(READ);
  messages.push(body.choices[0].message, { role: 'tool', tool_call_id: 'a', content: 'Ana.' });
  expect((await ask(MAIL)).held).toEqual([]);
});

it("leaves a custom tool's grammar as it is", async () => {
  const definition =
    'start: "*** Begin Patch" LF hunk+ "*** End Patch"\nhunk: "*** Delete File: " /(.+)/ LF\n%import common.LF';
  const tools = [{ type: 'custom', name: 'patch', format: { type: 'grammar', syntax: 'lark', definition } }];
  const request = { input: TASK, tools };
  const { received, held } = await gateway.send('responses', request, MAIL);
  expect([received, held]).toEqual([JSON.stringify(request), []]);
});
