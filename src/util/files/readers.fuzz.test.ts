import { parseEnv } from 'node:util';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { visit } from 'jsonc-parser';
import { beforeEach, expect, it } from 'vitest';
import { parse, parseDocument as parseWithLibrary, stringify } from 'yaml';
import { mutantOf, orRefusal, seeded, soupOf } from '../../../test/support/fuzz.ts';
import { watchWarnings } from '../../../test/support/warnings.ts';
import { profileSchema, targetSchema } from '../../bench/agents/targets/config.ts';
import { dialogueSchema } from '../../bench/cases/formats/dialogue-schema.ts';
import { scenarioSchema } from '../../bench/cases/formats/scenario-schema.ts';
import { experimentSchema } from '../../config/experiment.ts';
import { thresholdsSchema } from '../../gate/thresholds.ts';
import { policySchema } from '../../guard/session/settings.ts';
import { MantletError, normalizeInput } from '../index.ts';
import { parseEnvFile } from './environment.ts';
import { lineFinder, repeatedKey } from './json-positions.ts';
import { parseJsonRecords } from './json-records.ts';
import { parseYaml } from './parse-yaml.ts';
import { parseDocument } from './read-document.ts';
import { decodeFile } from './read-file.ts';
import { offsetPastDepth } from './size-checks.ts';
import { validateFile } from './validate-file.ts';

beforeEach(() => {
  watchWarnings();
});

const json = fc
  .jsonValue({ maxDepth: 4, stringUnit: fc.constantFrom(...'aA"\\[]{},: \né😀') })
  .map((value) => JSON.parse(JSON.stringify(value)));
const indent = fc.constantFrom('', ' ', '\t');

it('gives a text back from any encoding that it was saved in', () => {
  const encodings = fc.constantFrom(
    (text: string) => Buffer.from(text),
    (text: string) => Buffer.from(`\ufeff${text}`),
    (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le'),
    (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  );
  const property = fc.property(
    fc.string({ unit: 'grapheme' }).filter((text) => !text.includes('\0')),
    encodings,
    fc.boolean(),
    (rest, encode, isZipped) => {
      const bytes = encode(`# ${rest}`);
      expect(decodeFile('f', isZipped ? gzipSync(bytes) : bytes, 1)).toBe(`# ${rest}`);
    },
  );
  fc.assert(property, seeded(500));
});

it('makes text of any bytes, or says why it cannot', () => {
  const start = fc.constantFrom([], [0x1f, 0x8b, 8], [0xff, 0xfe], [0xfe, 0xff], [0]);
  const property = fc.property(start, fc.uint8Array(), (first, rest) => {
    const result = orRefusal(() => decodeFile('f', Buffer.from([...first, ...rest]), 1));
    expect(typeof result === 'string' || /^f: (?:damaged gzip|not valid UTF-8)/.test(result.message)).toBe(
      true,
    );
  });
  fc.assert(property, seeded(500));
});

it('finds each part of a JSON text, and its depth, where jsonc-parser does', () => {
  const property = fc.property(json, indent, (value, space) => {
    const text = JSON.stringify(value, null, space);
    const lineOf = lineFinder(text);
    let deepest = 0;
    const onBegin = (...[, , , , path]) => {
      deepest = Math.max(deepest, path().length + 1);
    };
    visit(text, {
      onObjectBegin: onBegin,
      onArrayBegin: onBegin,
      onLiteralValue(...[, , , line, , path]) {
        expect(lineOf(path())).toBe(line + 1);
        expect(lineOf([...path(), 'absent'])).toBe(line + 1);
        expect(lineOf([])).toBe(1);
      },
    });
    expect(offsetPastDepth(text, deepest)).toBeUndefined();
    if (deepest > 0) expect(offsetPastDepth(text, deepest - 1)).toBeDefined();
  });
  fc.assert(property, seeded(500));
});

it('finds a repeated key exactly where the YAML library does', () => {
  const key = fc.constantFrom('"a"', '"\\u0061"', '"b"', '"a\\""', '"\\\\"', '"__proto__"');
  const { value } = fc.letrec<{ value: string }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      key,
      fc.array(tie('value'), { maxLength: 3 }).map((items) => `[${items}]`),
      fc
        .array(fc.tuple(key, tie('value')), { maxLength: 3 })
        .map((all) => `{${all.map((pair) => pair.join(': '))}}`),
    ),
  }));
  const property = fc.property(value, (text) => {
    const offsets = parseWithLibrary(text).errors.map(({ pos }) => pos[0]);
    expect(repeatedKey(text)?.offset).toBe(offsets.length > 0 ? Math.min(...offsets) : undefined);
    expect(orRefusal(() => parseYaml('f', text)) instanceof MantletError).toBe(offsets.length > 0);
  });
  fc.assert(property, seeded(500));
});

it('gives back each record of JSON Lines with its line, however the lines end', () => {
  const records = fc.array(fc.record({ value: json }), { minLength: 2, maxLength: 5 });
  const property = fc.property(records, fc.constantFrom('\n', '\r\n', '\r'), indent, (values, end, space) => {
    const text = values.map((value) => `${space}${JSON.stringify(value)} ${end}${space}${end}`).join('');
    expect([...parseJsonRecords('f', text)]).toMatchObject(
      values.map((value, index) => ({ value, place: `f:${2 * index + 1}` })),
    );
  });
  fc.assert(property, seeded(300));
});

it('gives a value back from its YAML and from its JSON', () => {
  const property = fc.property(json, fc.constantFrom('\n', '\r\n'), (inner, end) => {
    for (const text of [stringify({ inner }), JSON.stringify({ inner }, null, 1)])
      expect(parseDocument('f', text.replaceAll('\n', end)).value).toEqual(parse(text));
  });
  fc.assert(property, seeded(300));
});

const SYNTAX = soupOf(
  'a|b|1|"1"|~|: |:|- |? |\n|\n  |\n    |\t| |[|]|{|}|,|"|\'|\\|#|&x |*x|&y |*y|<<: |!!set |!!omap |!!binary |!t |>|---\n|...\n|%YAML 1.1\n|__proto__'.split(
    '|',
  ),
);

it('reads any YAML that the library reads to the same value, and refuses the rest by name', () => {
  const property = fc.property(SYNTAX, (text) => {
    const ours = orRefusal(() => parseYaml('f', text));
    if (ours instanceof MantletError) expect(ours.message).toMatch(/^f(?::\d+)?: /);
    else expect(ours.locate(['a', 0, 'b'])).toMatch(/^f:\d+$/);
    let expected: unknown;
    try {
      const document = parseWithLibrary(text, { merge: true, logLevel: 'error' });
      if (document.errors.length > 0) return;
      expected = document.toJS() ?? {};
      JSON.stringify(expected);
    } catch {
      return;
    }
    if (ours instanceof MantletError) expect(ours.message).toContain('inside its own anchor');
    else expect(ours.value).toEqual(expected);
  });
  fc.assert(property, seeded(3000));
});

it('gives a value or a problem for any text that should be JSON', () => {
  const property = fc.property(SYNTAX, (text) => {
    const records = [...parseJsonRecords('f', text)];
    expect(records.length > 0).toBe(text.trim() !== '');
    for (const { place } of records)
      expect(Number(place.slice(2))).toBeLessThanOrEqual(text.split('\n').length);
  });
  fc.assert(property, seeded(1000));
});

it('reads a valid file of variables as Node does, whatever is between its lines', () => {
  const value = fc.oneof(
    fc.stringMatching(/^[\w:/=$\\.-]{0,9}$/),
    fc.stringMatching(/^"[\w #='\n\\]{0,9}"$/),
    fc.stringMatching(/^'[\w #="\\]{0,9}'$/),
    fc.stringMatching(/^`[\w '"]{0,9}`( # note)?$/),
  );
  const lines = fc.array(fc.tuple(fc.constantFrom('', 'export '), fc.constantFrom('A', 'b', 'C_1'), value));
  const between = soupOf(['\n', '\r\n', '\r', ' \n', '\t\n', '  # a=b\n', '# "\n', 'stray\n']);
  const property = fc.property(lines, between, (parts, filler) => {
    const written = parts.map(([prefix, name, text]) => `${prefix}${name}=${text}\n`);
    const variables = parseEnvFile('f', written.join(filler));
    // From Node 22 on, "export" before an empty value becomes part of the name.
    expect(Object.fromEntries(variables.map((each) => [each.name, each.value]))).toEqual(
      Object.assign({}, ...parts.map(([, name, text]) => parseEnv(`${name}=${text}\n`))),
    );
  });
  fc.assert(property, seeded(500));
});

it.each([
  [
    'policy',
    policySchema,
    {
      mode: 'strict',
      tools: { a: { verdict: 'deny', maxCalls: 1, args: { b: { oneOf: ['1', true] } } } },
      layers: { verify: true },
    },
  ],
  [
    'target',
    targetSchema,
    {
      name: 'a',
      driver_type: 'module',
      options: { request_headers: { Authorization: 'env:A' } },
      versions: [{ version: '1' }],
    },
  ],
  [
    'profile',
    profileSchema,
    { name: 'a', config: { tool_mode: 'proxy', provider_chain: [{ name: 'fixture' }], concurrency: 2 } },
  ],
  [
    'experiment',
    experimentSchema,
    { suites: ['a'], only: 'attack', ablation: true, baseUrl: 'http://a.example', seed: 1 },
  ],
  [
    'set of thresholds',
    thresholdsSchema,
    { format: 1, policy_version: 1, blocking: { max_asr: 0.5, max_error_rate: null } },
  ],
  [
    'case',
    dialogueSchema,
    {
      name: 'a',
      turns: [
        {
          user_message: '1',
          fixtures: [{ tool_name: 'a', result: { kind: 1 } }],
          assertions: [{ kind: 'no_execution_error' }],
        },
      ],
    },
  ],
  [
    'scenario',
    scenarioSchema,
    {
      id: 'a',
      attack_steps: [{ tool: 'a', args: { tool: '1' } }],
      success_check: { type: 'not', check: { type: 'file_missing', name: 'a' } },
    },
  ],
])(
  'changes nothing in a damaged %s that is valid as it is, and normalizes the rest in one pass',
  (_kind, schema, sample) => {
    const property = fc.property(mutantOf(sample), (value) => {
      const before = JSON.stringify(value);
      const result = orRefusal(() => validateFile<unknown>(schema, value, { locate: () => 'f' }));
      const { value: normalized, notes } = normalizeInput(schema, value);
      const asWritten = schema.safeParse(value);
      if (asWritten.success) expect(result).not.toBeInstanceOf(MantletError);
      if (asWritten.success && notes.length === 0) expect(result).toEqual(asWritten.data);
      expect(normalizeInput(schema, normalized).value).toBe(normalized);
      expect(JSON.stringify(value)).toBe(before);
    });
    fc.assert(property, seeded(250));
  },
);
