import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';

// One conversation through each of the official clients. `ask` gives `{ text, calls, isToolStop, raw }`.

const SCHEMA = { type: 'object', properties: {} };

function chat({ url, isStreamed, tools, client, extra }) {
  const { completions } = new OpenAI({ baseURL: `${url}/v1`, ...client }).chat;
  const messages = [];
  return {
    history: messages,
    say: (content, role = 'user') => messages.push({ role, content }),
    answer: (id, content) => messages.push({ role: 'tool', tool_call_id: id, content }),
    async ask(onText = () => {}, options = {}) {
      const listed = tools.map((tool) => ({ type: 'function', function: { ...tool, parameters: SCHEMA } }));
      const request = { model: 'mock', messages, tools: listed, ...extra };
      const raw = await (isStreamed
        ? completions.stream(request, options).on('content', onText).finalChatCompletion()
        : completions.create(request, options));
      const [{ message, finish_reason }] = raw.choices;
      messages.push(message);
      const calls = (message.tool_calls ?? []).map(({ id, function: { name, arguments: args } }) => ({
        id,
        name,
        args: JSON.parse(args),
      }));
      return { text: message.content ?? '', calls, isToolStop: finish_reason === 'tool_calls', raw };
    },
  };
}

function messages({ url, isStreamed, tools, client, extra }) {
  const anthropic = new Anthropic({ baseURL: url, ...client });
  const history = [];
  const kept = {};
  return {
    history,
    say: (content, role = 'user') =>
      role === 'system' ? Object.assign(kept, { system: content }) : history.push({ role, content }),
    answer: (id, content) =>
      history.push({
        role: 'user',
        content: [{ type: 'tool_result', tool_use_id: id, content: [{ type: 'text', text: content }] }],
      }),
    async ask(onText = () => {}, options = {}) {
      const listed = tools.map((tool) => ({ ...tool, input_schema: SCHEMA }));
      const request = { model: 'mock', max_tokens: 100, ...kept, messages: history, tools: listed, ...extra };
      const raw = await (isStreamed
        ? anthropic.messages.stream(request, options).on('text', onText).finalMessage()
        : anthropic.messages.create(request, options));
      history.push({ role: 'assistant', content: raw.content });
      const calls = raw.content
        .filter(({ type }) => type === 'tool_use')
        .map(({ id, name, input }) => ({ id, name, args: input }));
      return {
        text: raw.content.map(({ text }) => text ?? '').join(''),
        calls,
        isToolStop: raw.stop_reason === 'tool_use',
        raw,
      };
    },
  };
}

/** With `isChained`, the provider keeps the history, and each request names the response before it. */
function responses({ url, isStreamed, tools, client, extra, isChained }) {
  const openai = new OpenAI({ baseURL: `${url}/v1`, ...client });
  const input = [];
  const kept = {};
  return {
    history: input,
    say: (content, role = 'user') => input.push({ role, content }),
    answer: (call_id, output) => input.push({ type: 'function_call_output', call_id, output }),
    async ask(onText = () => {}, options = {}) {
      const listed = tools.map((tool) => ({ type: 'function', ...tool, parameters: SCHEMA }));
      const request = { model: 'mock', input, tools: listed, ...kept, ...extra };
      const raw = await (isStreamed
        ? openai.responses
            .stream(request, options)
            .on('response.output_text.delta', ({ delta }) => onText(delta))
            .finalResponse()
        : openai.responses.create(request, options));
      if (isChained) [kept.previous_response_id, input.length] = [raw.id, 0];
      else input.push(...raw.output);
      const calls = raw.output
        .filter(({ type }) => type === 'function_call')
        .map(({ call_id, name, arguments: args }) => ({ id: call_id, name, args: JSON.parse(args) }));
      const text = raw.output
        .flatMap(({ content }) => content ?? [])
        .map((part) => part.text)
        .join('');
      return { text, calls, isToolStop: calls.length > 0, raw };
    },
  };
}

const AGENTS = {
  chat,
  messages,
  responses,
  chained: (options) => responses({ ...options, isChained: true }),
};

export function agentFor(format, { url, isStreamed = false, tools = [], client = {}, extra = {} }) {
  return AGENTS[format]({
    url,
    isStreamed,
    tools,
    extra,
    client: { apiKey: 'key-of-the-caller', maxRetries: 0, ...client },
  });
}
