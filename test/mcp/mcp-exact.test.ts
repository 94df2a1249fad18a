import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { seeded } from '../support/fuzz.ts';
import { number, PREFIX, startProxy } from '../support/mcp-wire.ts';

const NUMBERS = [
  '1234567890123456789',
  '-9007199254740993',
  '1.0',
  '1e400',
  '-0',
  '0.1234567890123456789012',
];
const numbers = fc.constantFrom(...NUMBERS.map(number));
const words = fc.constantFrom(
  '',
  'plum',
  'Zürich 東京 🍐',
  'a "b"\\\n\tc',
  '1234567890123456789',
  'data: x\r\n',
  '{"id": 1234567890123456789, "price": 1.0}',
  '<p>A<!-- list --> &amp; B</p> 👩\u200d🔧 \ud800\0',
);
/** Some are the protocol's own elsewhere, and some mean something to JavaScript. */
const keys = fc.constantFrom('x', 'id', 'ttlMs', 'a b', 'é', '__proto__', 'constructor', 'toJSON', 'digits');
const objectOf = (values, names = keys) =>
  fc.array(fc.tuple(names, values), { maxLength: 3 }).map(Object.fromEntries);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(numbers, words, fc.integer(), fc.boolean(), fc.constant(null)),
    fc.array(tie('value'), { maxLength: 3 }),
    objectOf(tie('value')),
  ),
}));
const withMeta = (arbitrary) =>
  fc
    .tuple(arbitrary, fc.option(objectOf(value).map((meta) => ({ ...meta, 'acme.example/trace': 1 }))))
    .map(([fields, _meta]) => (_meta ? { ...fields, _meta } : fields));
/** Fields that no revision defines. */
const extras = withMeta(objectOf(value));
/** An extension may use any name, for anything. */
const anything = withMeta(
  objectOf(value, fc.oneof(keys, fc.constantFrom('content', 'messages', 'task', 'cursor', 'inputResponses'))),
);
const ids = fc.oneof(fc.integer(), words, fc.constantFrom(...NUMBERS.slice(0, 2).map(number)));
const cursors = fc.oneof(words, fc.constantFrom('{"a":1}', '0'));
const extended = (known) => fc.tuple(extras, fc.record(known)).map(([more, own]) => ({ ...more, ...own }));
const is = fc.constant;

const blocks = fc.array(
  fc.oneof(
    extended({ type: is('text'), text: words }),
    extended({ type: is('image'), data: is('aGk='), mimeType: is('image/png') }),
    extended({ type: is('resource'), resource: extended({ uri: is('a://b'), text: words }) }),
    extended({ type: is('hologram') }),
  ),
  { maxLength: 3 },
);
const messages = blocks.map((list) => list.map((content) => ({ role: 'user', content })));
const errors = fc.record({ code: fc.integer({ min: -32_099, max: -32_030 }), message: words, data: value });

/** A method, its parameters and its result. */
const clientRequests = [
  fc.tuple(
    is('tools/call'),
    extended({ name: is('get_item'), arguments: objectOf(value) }),
    extended({ content: blocks, structuredContent: value }),
  ),
  fc.tuple(is('prompts/get'), extended({ name: is('review') }), extended({ messages })),
  fc.tuple(
    is('resources/read'),
    extended({ uri: is('a://b') }),
    extended({ contents: fc.array(extended({ uri: is('a://b'), text: words }), { maxLength: 2 }) }),
  ),
  fc.tuple(
    is('resources/list'),
    extended({ cursor: cursors.filter((cursor) => cursor !== '') }),
    // Each page differs, since one that repeats ends a list.
    extended({
      resources: fc.array(extended({ uri: fc.uuid() }), { minLength: 1, maxLength: 2 }),
      nextCursor: cursors,
    }),
  ),
  fc.tuple(
    is('completion/complete'),
    extended({ ref: is({ type: 'ref/resource', uri: 'a://{b}' }) }),
    extended({ completion: is({ values: ['plum'] }) }),
  ),
  fc.tuple(fc.constantFrom('acme/measure', 'events/poll', 'constructor'), anything, anything),
];
const serverRequests = [
  fc.tuple(is('sampling/createMessage'), extended({ messages, temperature: numbers }), extras),
  fc.tuple(is('elicitation/create'), extended({ message: words }), extras),
  fc.tuple(is('acme/ask'), anything, anything),
];
const notifications = fc.tuple(fc.constantFrom('notifications/acme/news', 'selection_changed'), anything);

/** Without what the stateless revision has in place of a handshake, which the proxy adds or removes. */
function plain({ resultType, _meta = {}, ...rest }) {
  expect([undefined, 'complete']).toContain(resultType);
  const meta = Object.entries(_meta).filter(([key]) => !key.startsWith(PREFIX));
  return meta.length > 0 ? { ...rest, _meta: Object.fromEntries(meta) } : rest;
}

/** As text, since `toEqual` reads some keys in its own way. */
const sorted = (message) =>
  JSON.stringify(message, (_key, inner) =>
    inner && typeof inner === 'object' && !Array.isArray(inner)
      ? Object.entries(inner)
          .sort(([a], [b]) => (a < b ? -1 : 1))
          .concat([['is an object']])
      : inner,
  );
const expectSame = (arrived, sent) => expect(sorted(arrived)).toBe(sorted(sent));

const SETUPS = ['stdio', 'events', 'json'].flatMap((transport) =>
  [false, true].flatMap((isServerStateless) =>
    [false, true].map((isStateless) => ({ transport, isServerStateless, isStateless })),
  ),
);

describe.each(SETUPS)(
  'over $transport, stateless server: $isServerStateless, stateless client: $isStateless',
  (setup) => {
    const { transport, isServerStateless, isStateless } = setup;

    it('delivers every message as it was sent', async () => {
      const proxy = await startProxy([{ transport, isStateless: isServerStateless }], { isStateless });
      const { client, server, request, openCall } = proxy;
      const typed = (result) => (isServerStateless ? { resultType: 'complete', ...result } : result);

      async function fromClient([method, params, result], id, error) {
        const answer = request(method, params, id);
        const received = await server.take(method);
        expectSame(plain(received.params), params);
        expect(`${PREFIX}protocolVersion` in (received.params._meta ?? {})).toBe(isServerStateless);
        server.send({ id: received.id, ...(error ? { error } : { result: typed(result) }) });
        const arrived = await answer;
        // A stateless client is always told not to keep these.
        const caching =
          isStateless && /(?:list|read)$/.test(method) ? { ttlMs: 0, cacheScope: 'private' } : {};
        if (error) expectSame(arrived.error, error);
        else expectSame(plain(arrived.result), { ...result, ...caching });
      }

      async function fromServer([method, params, result], id, [notice, news], progressToken, progress) {
        const { answer, received } = await openCall({ _meta: { progressToken } });
        server.send({ method: notice, params: news });
        expectSame((await client.take(notice)).params, news);
        server.send({ method: 'notifications/progress', params: { ...progress, ...received.params._meta } });
        const { progressToken: token, ...arrived } = (await client.take('notifications/progress')).params;
        expectSame([token, arrived.progress, arrived.x], [progressToken, progress.progress, progress.x]);

        let callId = received.id;
        const question = {
          resultType: 'input_required',
          inputRequests: { q: { method, params } },
          requestState: 's',
        };
        server.send(isServerStateless ? { id: callId, result: question } : { id, method, params });
        let last = answer;
        if (isStateless) {
          const { inputRequests, requestState } = (await answer).result;
          const [[key, asked]] = Object.entries(inputRequests);
          expectSame(asked, { method, params });
          last = request('tools/call', { name: 'get_item', requestState, inputResponses: { [key]: result } });
        } else {
          const asked = await client.take(method);
          expectSame(asked.params, params);
          client.send({ id: asked.id, result });
        }
        if (isServerStateless) {
          const again = await server.take('tools/call');
          expectSame([again.params.inputResponses, again.params.requestState], [{ q: result }, 's']);
          callId = again.id;
        } else expectSame((await server.answerTo(id)).result, result);
        server.send({ id: callId, result: typed({ content: [] }) });
        await last;
      }

      // Every kind of message is tried in every setup, and each setup has values of its own.
      let seed = seeded(1).seed * 1000 + SETUPS.indexOf(setup) * 50;
      const once = (runs) => ({ ...seeded(runs), seed: seed++, endOnFailure: true });
      for (const requests of clientRequests) {
        await fc.assert(fc.asyncProperty(requests, ids, is(null), fromClient), once(2));
        await fc.assert(fc.asyncProperty(requests, ids, errors, fromClient), once(1));
      }
      const progress = fc.record({ progress: numbers, x: value });
      for (const requests of serverRequests)
        await fc.assert(fc.asyncProperty(requests, ids, notifications, ids, progress, fromServer), once(2));
      await fc.assert(
        fc.asyncProperty(
          fc.array(extended({ name: fc.uuid(), inputSchema: objectOf(value) }), { maxLength: 3 }),
          extras,
          async (tools, more) => {
            server.answers['tools/list'] = typed({ ...more, tools });
            const caching = isStateless ? { ttlMs: 0, cacheScope: 'private' } : {};
            expectSame(plain((await request('tools/list')).result), { ...more, tools, ...caching });
          },
        ),
        once(3),
      );
      // A stateless server takes no notification.
      if (isServerStateless) return;
      await fc.assert(
        fc.asyncProperty(notifications, async ([method, params]) => {
          client.send({ method, params });
          expectSame((await server.take(method)).params, params);
        }),
        once(4),
      );
    });
  },
);
