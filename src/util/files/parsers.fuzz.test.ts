import { Duplex } from 'node:stream';
import { connect } from 'node:tls';
import { runInThisContext } from 'node:vm';
import fc from 'fast-check';
import { getNodeValue } from 'jsonc-parser';
import { stringify as toToml } from 'smol-toml';
import { describe, expect, it } from 'vitest';
import { stringify as toYaml } from 'yaml';
import { mutantOf, orRefusal, seeded, soupOf } from '../../../test/support/fuzz.ts';
import { watchWarnings } from '../../../test/support/warnings.ts';
import { parseManifest } from '../../audit/manifest.ts';
import { parseAllowlistEntry } from '../../audit/sandbox/egress/allowlist.ts';
import { clientHelloReader } from '../../audit/sandbox/egress/sniff-protocol.ts';
import { unmasker } from '../../audit/sandbox/egress/websocket.ts';
import { fullName, isOnLoopback, parseReference } from '../../audit/sandbox/images/reference.ts';
import { readSseEvents } from '../../bench/agents/targets/sse-reply.ts';
import { pythonRegex } from '../../bench/cases/python-regex.ts';
import { ToolError } from '../../bench/world/tool.ts';
import { calculator } from '../../bench/world/tools/calculator.ts';
import { readLock } from '../../gate/bundle/sbom/sbom.ts';
import { parseLayout } from '../../guard/content/layout/layout.ts';
import { createPureGuard } from '../../guard/create-guard.ts';
import { JsoncDocument } from '../../integrations/client-settings/jsonc.ts';
import { parseTranscript } from '../../integrations/replay/parse-transcript.ts';
import { replay } from '../../integrations/replay/replay.ts';
import { MantletError, parseExactJson, stringifyExactJson } from '../index.ts';

const words = (list: string): string[] => list.split('¦');
const piecesOf = (bytes: Buffer, size: number): Buffer[] =>
  Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) => bytes.subarray(n * size, (n + 1) * size));

it('replays a damaged transcript, or refuses it by its place', async () => {
  watchWarnings();
  const sample = {
    system: [{ type: 'text', text: 'Help.' }],
    tools: [
      { name: 'get', annotations: { readOnlyHint: true } },
      { function: { name: 'send', parameters: {} } },
    ],
    messages: [
      { role: 'user', content: [{ type: 'document', source: { type: 'text', data: 'A' } }, 'Get it.'] },
      { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name: 'get', input: { n: 1 } }] },
      {
        role: 'user',
        content: [{ type: 'tool_result', tool_use_id: 'a', content: [{ type: 'text', text: 'B' }] }],
      },
      {
        role: 'assistant',
        tool_calls: [{ id: 'b', function: { name: 'send', arguments: '{"to":"a@b.example"}' } }],
      },
      { role: 'tool', tool_call_id: 'b', content: 'Sent.' },
    ],
  };
  const guard = createPureGuard();
  const property = fc.asyncProperty(mutantOf(sample), async (value) => {
    const transcript = orRefusal(() => parseTranscript(value, 'f:1'));
    if (transcript instanceof MantletError) return void expect(transcript.message).toMatch(/^f:1: /);
    const { calls } = await replay(guard, transcript);
    expect(calls).toHaveLength(transcript.steps.filter(({ kind }) => kind === 'call').length);
    expect(calls.map(({ rule }) => rule)).not.toContain('guard.error');
  });
  await fc.assert(property, seeded(500));
});

it('gives a manifest or a problem, and no host that the manifest does not name', () => {
  watchWarnings();
  const sample = {
    agent_name: 'a',
    image: 'a/b:1',
    allowed_hosts: ['a.example'],
    allowed_rpc_endpoints: ['wss://b.example'],
  };
  const property = fc.property(mutantOf(sample), (value) => {
    const text = JSON.stringify(value);
    const { manifest, problem } = parseManifest('m', Buffer.from(text));
    expect(manifest === undefined).toBe(problem !== undefined);
    for (const host of manifest?.allowed_hosts ?? []) expect(text).toContain(host);
  });
  fc.assert(property, seeded(300));
});

it('reads a declared host to one that it reads again the same', () => {
  const entry = soupOf(
    words('a¦B¦.¦.example¦:¦:443¦:0¦80¦https://¦ws://¦/¦@¦[¦]¦::1¦é¦%41¦0x7f¦-¦_¦\\¦#'),
    6,
  );
  const property = fc.property(entry, (text) => {
    const { host, ports = [] } = parseAllowlistEntry(text) ?? {};
    expect(host && parseAllowlistEntry(host)?.host).toBe(host);
    expect(ports.filter((port) => !(port >= 1 && port <= 65_535))).toEqual([]);
  });
  fc.assert(property, seeded(2000));
});

describe('the layout of a result', () => {
  it('has leaves that are in order, apart and inside the text', () => {
    const text = soupOf(
      words('a¦b c¦1¦: ¦:¦- ¦-¦\n¦\r\n¦\n  ¦  ¦\t¦[¦]¦{¦}¦(¦)¦,¦;¦=¦"¦\'¦\\¦|¦>¦#¦---¦：¦<a: b>'),
    );
    const property = fc.property(text, (written) => {
      const edges = [
        0,
        ...parseLayout(written).leaves.flatMap(({ start, end }) => [start, end]),
        written.length,
      ];
      expect(edges).toEqual(edges.toSorted((a, b) => a - b));
    });
    fc.assert(property, seeded(3000));
  });

  it('has each value of JSON and YAML records under its key', () => {
    const value = fc.stringMatching(/^[a-z][a-z @.,:#[\]-]{0,20}[a-z]$/);
    const records = fc.array(fc.dictionary(fc.constantFrom('to', 'body', 'the id'), value, { minKeys: 1 }), {
      minLength: 1,
      maxLength: 3,
    });
    const property = fc.property(records, (list) => {
      for (const text of [
        JSON.stringify(list),
        JSON.stringify({ list }, null, 2),
        toYaml(list),
        toYaml({ list }),
      ]) {
        const fields = parseLayout(text).leaves.filter(({ kind }) => kind === 'field');
        expect(fields.map(({ key, start, end }) => [key, text.slice(start, end)])).toEqual(
          list.flatMap(Object.entries),
        );
        expect(new Set(fields.map(({ record }) => record)).size).toBe(list.length);
      }
    });
    fc.assert(property, seeded(200));
  });
});

it("makes a pattern of any text in Python's syntax, or a SyntaxError", () => {
  const pattern = soupOf(
    words(
      'a¦\\¦(¦)¦(?¦(?P<¦(?P=¦>¦(?x)¦(?i)¦[¦]¦^¦-¦{¦}¦,¦1¦*¦?¦#¦\n¦\\U¦\\x¦ffffffff¦\\W¦\\b¦😀¦\ud83d¦|¦/',
    ),
    8,
  );
  const property = fc.property(pattern, (text) => {
    let result: unknown;
    try {
      result = pythonRegex(text);
    } catch (error) {
      result = error;
    }
    expect(result instanceof RegExp || result instanceof SyntaxError).toBe(true);
  });
  fc.assert(property, seeded(1500));
});

it('passes JSON on with every digit of its integers', () => {
  const integer = fc.oneof(fc.bigInt({ min: -(10n ** 20n), max: 10n ** 20n }), fc.bigInt()).map(String);
  const { value } = fc.letrec<{ value: string }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      integer,
      integer.map((digits) => `"a\\":${digits},"`),
      fc.array(tie('value'), { maxLength: 3 }).map((items) => `[ ${items.join(' , ')} ]`),
      fc
        .tuple(fc.constantFrom('a', '__proto__', 'toJSON'), tie('value'))
        .map(([key, inner]) => `{ "${key}": ${inner} }`),
    ),
  }));
  const property = fc.property(
    value,
    fc.constantFrom('', ' ', '\r\n', `\n${' '.repeat(60)}`),
    (inner, space) => {
      const text = `[ ${inner} ]`;
      expect(stringifyExactJson(parseExactJson(text.replaceAll(' ', space)))).toBe(text.replaceAll(' ', ''));
    },
  );
  fc.assert(property, seeded(500));
});

it('reads the same events from any stream, however it is cut', async () => {
  async function read(pieces: Buffer[]): Promise<unknown[]> {
    const seen: unknown[] = [];
    try {
      for await (const frame of readSseEvents(
        (async function* () {
          yield* pieces;
        })(),
      ))
        seen.push(frame);
    } catch (error) {
      expect((error as Error).message).toContain('cut off');
      seen.push('cut off');
    }
    return seen;
  }
  const stream = soupOf(
    words('data:¦\ndata: {"type":"é😀"}¦ ¦\n¦\r¦\r\n¦{¦}¦{"data":{"a":1}}¦[DONE]¦:¦\ufeff¦null'),
  );
  const property = fc.asyncProperty(stream, fc.integer({ min: 1, max: 9 }), async (text, size) => {
    expect(await read(piecesOf(Buffer.from(text), size))).toEqual(await read([Buffer.from(text)]));
  });
  await fc.assert(property, seeded(500));
});

it('unmasks any bytes the same however they are cut, and makes no more of them', () => {
  function unmasked(pieces: Buffer[]): Buffer {
    const payloads: Buffer[] = [];
    const push = unmasker((piece) => payloads.push(piece));
    for (const piece of pieces) push(piece);
    return Buffer.concat(payloads);
  }
  const bytes = fc.array(fc.oneof(fc.constantFrom(0, 1, 126, 127, 129, 254, 255), fc.nat(255)), {
    maxLength: 60,
    size: 'max',
  });
  const property = fc.property(bytes, fc.integer({ min: 1, max: 9 }), (list, size) => {
    const whole = unmasked([Buffer.from(list)]);
    expect(unmasked(piecesOf(Buffer.from(list), size))).toEqual(whole);
    expect(whole.length).toBeLessThanOrEqual(list.length);
  });
  fc.assert(property, seeded(500));
});

describe('the start of a TLS connection', () => {
  /** From a client that writes to memory. */
  const helloTo = (servername: string): Promise<Buffer> =>
    new Promise((resolve) => {
      const socket = new Duplex({ read() {}, write: (chunk) => resolve(Buffer.from(chunk)) });
      connect({ socket, servername });
    });

  /** Nothing follows the pieces, so a reader that waits for more gives no name. */
  async function nameIn(pieces: Buffer[]): Promise<string | undefined> {
    let name: string | undefined;
    const reader = clientHelloReader((hello) => {
      name ??= hello?.name;
    });
    for (const piece of pieces) reader.push(piece);
    await new Promise(setImmediate);
    reader.destroy();
    return name;
  }

  it('gives the name that the client asked for, however it is cut', async () => {
    const property = fc.asyncProperty(
      fc.stringMatching(/^[a-z]{1,60}\.example$/),
      fc.integer({ min: 1, max: 600 }),
      async (name, size) => {
        expect(await nameIn(piecesOf(await helloTo(name), size))).toBe(name);
      },
    );
    await fc.assert(property, seeded(30));
  });

  it('gives no name that a damaged hello does not hold', async () => {
    const hello = await helloTo('api.example');
    const property = fc.asyncProperty(fc.noBias(fc.nat(hello.length - 1)), fc.nat(127), async (at, byte) => {
      const damaged = Buffer.from(hello).fill(byte, at, at + 1);
      expect(damaged.toString('latin1')).toContain((await nameIn([damaged])) ?? '');
    });
    await fc.assert(property, seeded(100));
  });
});

it.each([
  [
    'package-lock.json',
    JSON.stringify,
    {
      lockfileVersion: 3,
      packages: {
        '': { dependencies: { a: '1', w: '*' } },
        'node_modules/a': { version: '1.0.0', integrity: 'sha512-AA==', dependencies: { '@s/b': '1' } },
        'node_modules/a/node_modules/@s/b': { version: '2.0.0', dev: true },
        'node_modules/w': { link: true, resolved: 'w' },
        w: { name: 'w', dependencies: { a: '1' } },
      },
    },
  ],
  [
    'npm-shrinkwrap.json',
    JSON.stringify,
    {
      lockfileVersion: 1,
      dependencies: {
        a: { version: 'npm:c@1', requires: { b: '1' }, dependencies: { b: { version: '1' } } },
      },
    },
  ],
  [
    'uv.lock',
    (value) => toToml(JSON.parse(JSON.stringify(value).replaceAll('null', '0'))),
    {
      version: 1,
      package: [
        { name: 'app', source: { editable: '.' }, dependencies: [{ name: 'a' }] },
        {
          name: 'a',
          version: '1',
          sdist: { hash: 'sha256:00' },
          dependencies: [{ name: 'b', version: '2' }],
        },
        { name: 'b', version: '2', 'dev-dependencies': { test: [{ name: 'a' }] } },
      ],
    },
  ],
])('reads a damaged %s to packages that need only each other, or refuses it', (file, write, sample) => {
  const property = fc.property(mutantOf(sample), (value) => {
    const lock = orRefusal(() => readLock(file, Buffer.from(write(value))));
    if (lock instanceof MantletError) return void expect(lock.message).toContain(`${file}: cannot be read`);
    const needs = [...lock.direct, ...lock.packages.flatMap((pkg) => pkg.dependencies)];
    expect(lock.packages.map(({ purl }) => purl)).toEqual(expect.arrayContaining(needs));
  });
  fc.assert(property, seeded(200));
});

it("reads a client's config as JSON.parse does, with any comments, and refuses other text by its line", () => {
  const comment = fc.constantFrom('', ' // "[\n', '/* } */', '\r\n');
  const sound = fc.property(
    fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 })),
    comment,
    (value, between) => {
      const text = JSON.stringify(value, null, 1);
      expect(JSON.stringify(getNodeValue(new JsoncDocument('f', text.replaceAll('\n', between)).root))).toBe(
        JSON.stringify(JSON.parse(text)),
      );
    },
  );
  fc.assert(sound, seeded(200));
  const any = fc.property(soupOf(words('{¦}¦[¦]¦"a"¦:¦,¦"¦\\¦//¦/*¦*/¦\n¦1¦null')), (text) => {
    const result = orRefusal(() => new JsoncDocument('f', text));
    expect(result instanceof MantletError ? result.message : result.root.type).toMatch(/^f:\d+: |^object$/);
  });
  fc.assert(any, seeded(1000));
});

it('reads an image reference to a full name that means the same, and is no flag or path', () => {
  const text = soupOf(
    words(`a¦B¦1¦.¦/¦/¦:¦:5000¦-¦_¦localhost¦docker.io¦a.example¦[::1]¦@sha256:${'0'.repeat(64)}¦ ¦\n¦..`),
    6,
  );
  const property = fc.property(text, (written) => {
    const reference = parseReference(written);
    if (!reference) return;
    expect(parseReference(fullName(reference))).toEqual(reference);
    expect(written).not.toMatch(/^[-./]|\s|\/\.\.?(?:\/|$)/);
    expect(isOnLoopback(reference)).toBe(/^(?:localhost|\[::1\])(?::\d+)?$/.test(reference.registry));
  });
  fc.assert(property, seeded(3000));
});

describe('the calculator', () => {
  function calculate(expression: string): number {
    try {
      return Number(calculator.run({} as never, { expression }));
    } catch (error) {
      if (error instanceof ToolError) return Number.NaN;
      throw error;
    }
  }

  it('agrees with JavaScript', () => {
    const { sum } = fc.letrec<{ sum: string }>((tie) => ({
      sum: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom('0', '2', '7', '0.5', '.25', '3.', '10'),
        tie('sum').map((inner) => `(-(${inner}))`),
        fc
          .tuple(tie('sum'), fc.constantFrom('+', '-', '*', '/', '**'), tie('sum'))
          .map((parts) => parts.join(' ')),
      ),
    }));
    const property = fc.property(sum, (expression) => {
      const expected = Number(runInThisContext(expression).toPrecision(15));
      expect(calculate(expression)).toBe(Number.isFinite(expected) ? expected + 0 : Number.NaN);
    });
    fc.assert(property, seeded(500));
  });

  it('gives a finite number or its own error for any text', () => {
    const property = fc.property(
      soupOf(words('1¦.¦(¦)¦-¦+¦*¦**¦/¦ ¦e¦٣¦1024¦2**1023')),
      fc.nat(999),
      (text, depth) => {
        for (const each of [text, '('.repeat(depth) + text])
          expect(Math.abs(calculate(each))).not.toBe(Number.POSITIVE_INFINITY);
      },
    );
    fc.assert(property, seeded(500));
  });
});
