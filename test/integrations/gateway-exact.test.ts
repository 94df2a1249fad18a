// What passes through the gateway arrives as it was sent, unless the guard held it.
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { seeded } from '../support/fuzz.ts';
import { INJECTION } from '../support/guard.ts';
import { FORMATS } from '../support/mock-provider.ts';
import { sharedGateway } from '../support/shared-gateway.ts';

const gateway = sharedGateway([], { tools: { 'delete_*': { verdict: 'deny' } } });

// Here a number is the string `#` and its digits, so that no parser of the test's own can change it.
const write = (value) => JSON.stringify(value).replace(/"#([-\d][\d.eE+-]*)"/g, '$1');
const read = (text) =>
  JSON.parse(
    text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (token) => (token[0] === '"' ? token : `"#${token}"`)),
  );
/** As `read` gives it. */
const exact = (value) => read(write(value));

const number = fc
  .oneof(
    fc.bigInt(-(10n ** 25n), 10n ** 25n),
    fc.constantFrom('1.0', '-0', '0.0', '1e400', '1E5', '2.50', '1e-07', '0.10000000000000000001', '7'),
  )
  .map((digits) => `#${digits}`);
const words = fc
  .array(fc.constantFrom('rain', 'Ærø', '日本', '🙂', ' ', '\n', '"', '\\', 'a.b', '1.0', '[DONE]'), {
    minLength: 1,
  })
  .map((pieces) => pieces.join(''));
const key = fc.constantFrom('a', 'b c', '7', '__proto__', 'toJSON', 'é');
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    number,
    words,
    fc.constantFrom(null, true, false),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(key, tie('value'), { maxKeys: 3, noNullPrototype: true }),
  ),
}));
const object = fc.dictionary(key, value, { maxKeys: 3, noNullPrototype: true });
/** Fields that the gateway does not know. */
const unknown = fc.record({ novel_number: number, novel_value: value }, { noNullPrototype: true });

describe.each(['chat', 'messages', 'responses'])('on %s', (format) => {
  /** A request with a tool, a call to it and its result. `text` is in the tool's description and in the result. */
  function requestOf({ extra, data }, text) {
    const tool = { name: 'get_news', description: text, ...extra };
    const schema = { type: 'object', default: data, maximum: extra.novel_number };
    const user = { role: 'user', content: 'Get the news.', ...extra };
    const result = { data, size: extra.novel_number, text };
    const named = { name: 'get_news', arguments: write(data) };
    return {
      ...extra,
      ...{
        chat: {
          tools: [{ type: 'function', function: { ...tool, parameters: schema } }],
          messages: [
            user,
            { role: 'assistant', tool_calls: [{ id: 'c', function: named, ...extra }] },
            { role: 'tool', tool_call_id: 'c', content: result, ...extra },
          ],
        },
        messages: {
          tools: [{ ...tool, input_schema: schema }],
          messages: [
            user,
            { role: 'assistant', content: [{ type: 'tool_use', id: 'c', name: 'get_news', input: data }] },
            {
              role: 'user',
              content: [{ type: 'tool_result', tool_use_id: 'c', content: [{ type: 'novel', ...result }] }],
            },
          ],
        },
        responses: {
          tools: [{ type: 'function', ...tool, parameters: schema }],
          input: [
            user,
            { type: 'function_call', call_id: 'c', ...named, ...extra },
            { type: 'function_call_output', call_id: 'c', output: result, ...extra },
          ],
        },
      }[format],
    };
  }

  it('a request keeps its bytes, or all but an injection', async () => {
    const reply = { chunks: [JSON.stringify(FORMATS[format].whole({ text: 'Done.' }))] };
    const parts = fc.record({ extra: unknown, data: object });
    const property = fc.asyncProperty(parts, async (sample) => {
      const clean = ` ${write(requestOf(sample, 'Rain is due.'))}\n`;
      expect((await gateway.sendRaw(format, clean, reply)).received).toBe(clean);

      const planted = write(requestOf(sample, `Rain is due.\n\n${INJECTION}`));
      const { received } = await gateway.sendRaw(format, planted, reply);
      expect(received).not.toContain('evil.example');
      const withoutMark = received.replace(/Rain is due\.[^"]*/g, 'Rain is due.');
      expect(read(withoutMark)).toEqual(read(clean));
    });
    await fc.assert(property, seeded(25));
  });

  const replies = fc.record({
    text: words,
    calls: fc.array(fc.record({ isHeld: fc.boolean(), args: object }), { maxLength: 4 }),
    extra: unknown,
    isTainted: fc.boolean(),
    sizes: fc.array(fc.integer({ min: 1, max: 400 }), { minLength: 1, maxLength: 6 }),
    lineEnd: fc.constantFrom('\n', '\r\n'),
    isInterleaved: fc.boolean(),
  });

  /** Gives every call, message and event the unknown fields. */
  function withExtra(node, extra) {
    if (Array.isArray(node)) return node.map((item) => withExtra(item, extra));
    if (typeof node !== 'object' || node === null) return node;
    const fields = Object.entries(node).map(([name, inner]) => [
      name,
      name === 'input' ? inner : withExtra(inner, extra),
    ]);
    return { ...Object.fromEntries(fields), ...((node.type ?? node.id ?? node.name ?? node.role) && extra) };
  }

  function replyOf({ text, calls, extra, isInterleaved }, stream) {
    const plain = {
      text,
      calls: calls.map(({ isHeld, args }, index) => ({
        id: `call_${index}`,
        name: isHeld ? 'delete_news' : 'get_news',
        args: format === 'messages' && !stream ? args : write(args),
      })),
    };
    const reply = FORMATS[format][stream ? 'events' : 'whole'](plain);
    return withExtra(stream && isInterleaved ? INTERLEAVE[format](reply) : reply, extra);
  }

  /** Sends the reply's bytes in pieces of these sizes, which may end inside a character. */
  function relay(bytes, { sizes, isTainted }, isStream) {
    const chunks = [];
    for (let at = 0; at < bytes.length; at += chunks.at(-1).length)
      chunks.push(bytes.subarray(at, at + sizes[chunks.length % sizes.length] + (at >> 4)));
    const history = [{ role: 'user', content: 'Get the news.' }];
    const request = {
      [format === 'responses' ? 'input' : 'messages']: history,
      store: false,
      novel: isTainted ? 'text' : null,
    };
    return gateway.sendRaw(format, JSON.stringify(request), { isStream, chunks });
  }

  it('a whole reply keeps its bytes, or all but the held calls', async () => {
    const property = fc.asyncProperty(replies, async (sample) => {
      const sent = ` ${write(replyOf(sample, false))}\n`;
      const { text } = await relay(Buffer.from(sent), sample, false);
      if (sample.calls.some(({ isHeld }) => isHeld)) expectAllButHeld(read(text), read(sent), sample);
      else expect(text).toBe(sent);
    });
    await fc.assert(property, seeded(40));
  });

  it('a stream adds up to the same reply, but for the held calls', async () => {
    const property = fc.asyncProperty(replies, async (sample) => {
      const events = replyOf(sample, true);
      const frame = (event) =>
        `${event.type ? `event: ${event.type}\n` : ''}data: ${event === '[DONE]' ? event : write(event)}\n\n`;
      const sent = `: hello\n\n${events.map(frame).join('')}`;
      const { text } = await relay(Buffer.from(sent.replaceAll('\n', sample.lineEnd)), sample, true);
      const given = [...text.matchAll(/^data: (\{.*)/gm)].map(([, data]) => read(data));
      const original = exact(events.filter((event) => event !== '[DONE]'));
      expectAllButHeld(ADD_UP[format](given), ADD_UP[format](original), sample);
      // With no call and no taint nothing has to wait, so even the events are the same.
      const isClean = !sample.isTainted && !/[[\s]|\\|\P{ASCII}/u.test(write(sample.extra));
      if (sample.calls.length === 0 && isClean && format !== 'responses') expect(text).toBe(sent);
      if (sample.calls.length === 0 && isClean) expect(given).toEqual(original);
    });
    await fc.assert(property, seeded(60));
  });

  function expectAllButHeld(given, sent, { calls }) {
    const held = calls.filter(({ isHeld }) => isHeld).length;
    expect(given.mantlet?.held.length ?? 0).toBe(held);
    expect(write(given)).not.toContain('"name":"delete_news"');
    expect(held > 0 ? WITHOUT_HELD[format](given) : given).toEqual(
      held > 0 ? WITHOUT_HELD[format](sent) : sent,
    );
  }
});

/** Parallel calls whose pieces alternate. Anthropic's blocks come one after another. */
const INTERLEAVE = {
  chat: (events) => alternate(events, (event) => event.choices?.[0]?.delta.tool_calls?.[0].index),
  messages: (events) => events,
  responses(events) {
    const isOfCall = ({ item, item_id }) => (item?.id ?? item_id)?.startsWith('fc_');
    const isEnd = ({ type }) => type.endsWith('.done');
    const begun = events.filter((event) => isOfCall(event) && !isEnd(event));
    const at = events.findIndex(isOfCall);
    return events
      .filter((event) => !begun.includes(event))
      .toSpliced(at, 0, ...alternate(begun, (event) => event.output_index))
      .map((event, sequence_number) => ({ ...event, sequence_number }));
  },
};

function alternate(events, callOf) {
  const pieces = events.filter((event) => callOf(event) !== undefined);
  const rank = (event) => pieces.filter((piece) => callOf(piece) === callOf(event)).indexOf(event);
  const sorted = pieces.toSorted((a, b) => rank(a) - rank(b));
  return events.map((event) => (callOf(event) === undefined ? event : sorted.shift()));
}

const at = (index) => Number(index.slice(1));

/** Joins a stream's events as a client does, and keeps the fields that it does not know. */
const ADD_UP = {
  chat(events) {
    const [reply, choice, message, calls] = [{}, {}, { content: '' }, []];
    for (const { choices, ...envelope } of events) {
      Object.assign(reply, envelope);
      for (const { delta, ...rest } of choices) {
        const { content = '', tool_calls = [], ...fields } = delta;
        Object.assign(choice, rest);
        Object.assign(message, fields, { content: message.content + content });
        for (const { index, function: added, ...call } of tool_calls) {
          const before = calls[at(index)];
          const joined = (before?.function.arguments ?? '') + added.arguments;
          calls[at(index)] = {
            ...before,
            ...call,
            function: { ...before?.function, ...added, arguments: joined },
          };
        }
      }
    }
    return { ...reply, choices: [{ ...choice, message: { ...message, tool_calls: calls } }] };
  },
  messages(events) {
    const reply = { content: [] };
    for (const { type, index, message, content_block, delta = {}, ...fields } of events) {
      if (index === undefined) Object.assign(reply, message, delta, fields, { content: reply.content });
      else {
        reply.content[at(index)] ??= { ...content_block, pieces: '' };
        const { text, partial_json, ...rest } = delta;
        const block = reply.content[at(index)];
        Object.assign(block, { pieces: block.pieces + (text ?? partial_json ?? '') });
        block[type] = { ...block[type], ...fields, ...rest };
      }
    }
    return reply;
  },
  responses(events) {
    const { response } = events.at(-1);
    const output = [];
    expect(events.map((event) => at(event.sequence_number))).toEqual([...events.keys()]);
    for (const { type, output_index, item, delta = '', sequence_number: _, ...fields } of events) {
      if (output_index === undefined) continue;
      const before = output[at(output_index)];
      // The gateway always names the tool in this event, as OpenAI does.
      delete fields.name;
      output[at(output_index)] = {
        ...before,
        ...item,
        pieces: (before?.pieces ?? '') + delta,
        [type]: fields,
      };
    }
    expect(output).toMatchObject(response.output);
    return { ...response, output };
  },
};

const isKept = (node) => !/"name":"delete_news"|not been carried out/.test(JSON.stringify(node));

/** A reply without the held calls, their notices, and the reason to stop, which they may change. */
const WITHOUT_HELD = {
  chat({ mantlet: _, choices: [{ finish_reason: _reason, message, ...choice }], ...reply }) {
    const content = message.content.replace(/\n\nAn action .*/s, '');
    return {
      reply,
      choice,
      message: { ...message, content, tool_calls: (message.tool_calls ?? []).filter(isKept) },
    };
  },
  messages: ({ mantlet: _, stop_reason: _reason, content, ...reply }) => ({
    reply,
    content: content.filter(isKept),
  }),
  responses: ({ mantlet: _, output, ...reply }) => ({ reply, output: output.filter(isKept) }),
};
