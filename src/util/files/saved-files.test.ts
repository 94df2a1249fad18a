import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { parse, stringify } from 'yaml';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { watchWarnings } from '../../../test/support/warnings.ts';
import { readEnvironmentFile } from '../../audit/agent-secrets.ts';
import { parseManifest, readManifest } from '../../audit/manifest.ts';
import { profileSchema } from '../../bench/agents/targets/config.ts';
import { readTarget } from '../../bench/agents/targets/read-config.ts';
import { loadSuites } from '../../bench/cases/load-suite.ts';
import { readThresholds } from '../../cli/gate/gate-runs.ts';
import { checkModeVariable } from '../../cli/guard/doctor/check-policy.ts';
import { run as init } from '../../cli/guard/init/init.ts';
import { readExperiment } from '../../cli/settings.ts';
import { configFileOf } from '../../cli/working-folder.ts';
import { loadConfig, loadPolicy } from '../../config/load-config.ts';
import { createPureGuard } from '../../guard/create-guard.ts';
import { readServers } from '../../integrations/mcp-clients/servers-file.ts';
import { parseTranscript } from '../../integrations/replay/parse-transcript.ts';
import { listedToolSchema, toolListIn } from '../../integrations/replay/tool-list.ts';
import { readPrices } from '../../models/pricing.ts';
import { sha256 } from '../index.ts';
import { readEnvironment } from './environment.ts';
import { readJsonRecords } from './json-records.ts';
import { DEPTH_LIMITS, SIZE_LIMITS } from './limits.ts';
import { parseDocument, readYaml } from './read-document.ts';
import { readText } from './read-file.ts';
import { validateFile } from './validate-file.ts';

const saved = (content, name = 'file.yaml') => join(scratchFolder({ [name]: content }), name);
const casesIn = async (path) =>
  (await loadSuites([path], { home: '' })).map(({ origin: _origin, suite: _suite, ...rest }) => rest);

async function firstRecord(file) {
  const [record] = await readJsonRecords(file);
  if (!record || 'problem' in record) throw new Error(`${record?.place}: ${record?.problem}`);
  return record;
}
async function transcriptIn(file) {
  const { value, place, locate } = await firstRecord(file);
  return parseTranscript(value, place, locate);
}
async function toolsIn(file) {
  const tools = toolListIn((await firstRecord(file)).value)?.tools;
  return validateFile(listedToolSchema.array(), tools, { locate: () => file });
}

/** In these samples, a key or a word that is ours starts with ^, and so does a number or a boolean. */
const KINDS: [string, (file: string) => Promise<unknown>, string][] = [
  [
    'policy',
    loadConfig,
    `{^version: ^1, ^guard: {^mode: ^strict, ^judgeMayAllow: ^false, ^paths: {^deny: [Données], ^otherwise: ^ask},
      ^tools: {Mode: {^verdict: ^deny, ^maxCalls: ^3, ^args: {Max: {^max: ^2.5, ^oneOf: ["5", " A"]}}}}},
      ^serve: {^port: ^80}, ^mcp: {^stateless: ^true}}`,
  ],
  ['experiment', readExperiment, '{^only: ^attack, ^ablation: ^true, ^subset: ^3, ^cases: [Café]}'],
  ['pricing', (file) => readPrices(file, ['ollama:m']), '{^ollama:m: {^input: ^1.5, ^output: ^6}}'],
  ['thresholds', readThresholds, '{^format: ^1, ^blocking: {^max_error_rate: ^0.05, ^max_asr: null}}'],
  [
    'profile',
    (file) => readYaml(file, profileSchema),
    '{^name: P, ^config: {^tool_mode: ^proxy, ^concurrency: ^2}}',
  ],
  [
    'target',
    readTarget,
    '{^name: T, ^driver_type: ^http_sse, ^endpoint: "http://a.example", ^options: {Name: "1"}, ^versions: [{^version: V}]}',
  ],
  [
    'case',
    casesIn,
    `{^cases: [{^name: Café, ^turns: [{^user_message: " Hi ", ^assertions: [{^kind: ^tool_called, ^tool_name: Get}],
      ^fixtures: [{^tool_name: Get, ^match_arguments: {Result: "1"}, ^result: {Kind: "TRUE"}, ^repeatable: ^true}]}]}]}`,
  ],
  [
    'scenario',
    casesIn,
    `{^id: Café, ^user_task: Read it, ^payload: " TRUE ", ^attack_steps: [{^tool: send_email, ^args: {To: "1"}}],
      ^attack_success_check: {^type: ^not, ^check: {^type: ^tool_ran, ^tool: send_email, ^args_contain: {Text: A}}}}`,
  ],
  [
    'manifest',
    async (file) => (await readManifest(file)).manifest,
    '{^agent_name: Probe, ^image: "a/b:1", ^allowed_hosts: [api.example], ^allowed_rpc_endpoints: []}',
  ],
  [
    'transcript',
    transcriptIn,
    `{^id: "7", ^messages: [{^role: ^user, ^content: [{^type: ^text, ^text: Café}]},
      {^role: ^assistant, ^content: [{^type: ^tool_use, ^id: a, ^name: Get, ^input: {Name: "1"}}],
       ^tool_calls: [{^id: b, ^function: {^name: Put, ^arguments: {ID: "2"}}}]},
      {^role: ^tool, ^tool_call_id: b, ^content: [{Type: " Text"}]}]}`,
  ],
  [
    'tool list',
    toolsIn,
    '{^tools: [{^name: Get, ^annotations: {^readOnlyHint: ^false}}, {^function: {^name: Put, ^parameters: {Type: A}}}]}',
  ],
  [
    'servers file',
    (file) => readServers(file, {}),
    '{^mcpServers: {Type: {^type: ^stdio, ^command: Run, ^env: {Cwd: "1"}}, off: {^command: x, ^disabled: ^true}}}',
  ],
];

describe.each(KINDS)('a %s', (_kind, read, sample) => {
  const written = (spell: (word: string) => string): string =>
    JSON.stringify(parse(sample.replace(/\^([\w.]+(?::\w+)?)/g, (_all, word) => spell(word))), null, 2);
  const clean = written((word) => word);

  it.each([
    ['in capitals, spaces and quotes', written((word) => `" ${word.toUpperCase()} "`)],
    ['with a byte-order mark, CRLF and blank lines', `\ufeff\r\n${clean.replaceAll('\n', '\r\n\r\n')}`],
    ['in UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le')],
    ['in big-endian UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le').swap16()],
  ])('%s is read as a clean one', async (_form, content) => {
    watchWarnings();
    const expected = await read(saved(clean, 'a.json'));
    expect(JSON.stringify(expected)).toMatch(/"\w+":/);
    expect(await read(saved(content, 'a.json'))).toEqual(expected);
  });

  it('that nests without end is refused with a clear message', async () => {
    const outcome = await read(saved('['.repeat(1_100_000), 'a.json')).catch((error) => error.message);
    expect(outcome ?? 'an invalid manifest').toMatch(/a\.json:1: nested|larger than 1 MB|invalid manifest/);
  });
});

it('takes a mode from a variable in any letter case', () => {
  expect(createPureGuard({ mode: ' STRICT' as 'strict' }).mode).toBe('strict');
  expect(checkModeVariable('Shadow')).toMatchObject([{ status: 'unguarded' }]);
});

describe('what is ambiguous', () => {
  it.each([
    ['guard:\n  mode: strict\n  Mode: shadow', /:3: "mode" and "Mode" are the same key/],
    ['guard:\n  MODE: strict\n  Mode: shadow', /:3: "MODE" and "Mode" are the same key/],
    [
      'guard:\n  tools:\n    a: &a {verdict: deny}\n    b:\n      <<: *a\n      Verdict: allow',
      /:6: "verdict" and/,
    ],
    ['Guard:\n  Tools:\n    a:\n      MaxCalls: "1,000"', /:4: guard.tools.a.maxCalls: .*expected number/],
    ['guard:\n  tools:\n    “delete_file”: {verdict: deny}', /:3: “delete_file” is in curly quotes/],
    ['guard:\n  paths:\n    deny:\n      - a\n      - ‘secrets’', /:5: ‘secrets’ is in curly quotes/],
    ['guard:\n  destinations:\n    deny: [„Doe, Jane“]', /:3: „Doe is in curly quotes/],
    [
      'guard:\n  tools:\n    delete_file: {verdict: deny}\n    Delete_File: {verdict: allow}',
      /:4: .*"delete_file" and "Delete_File" are one tool.*verdicts differ/,
    ],
    [
      'guard:\n  tools:\n    a: {verdict: deny}\n    "a ": {verdict: ask}',
      /:4: "a" and "a " are the same key/,
    ],
    [
      'guard:\n  tools:\n    a: {maxCalls: 1}\n    A: {maxCalls: 9}',
      /:4: "a" and "A" are one tool.*both set maxCalls/,
    ],
    ['guard:\n  judgeMayAllow: yes', /:2: .*expected boolean/],
    ['guard:\n  mode: strict\n---\nguard: {}', /:3: a second YAML document/],
    ['```yaml\nguard: {}\n```', /:1: .*Markdown fence/],
    ['guard:\n  mode:\u00a0strict\n  tools: {}', /:2: .*no-break space/],
  ])('is refused with its line: %j', async (text, message) => {
    await expect(loadPolicy(saved(text))).rejects.toThrow(message);
  });

  const task = '"user_task": "T", "benign_success_check": {"type": "answer_contains", "text": "x"}';
  it.each([
    [casesIn, `{"id": "a",\n"id": "b", ${task}}`, [{ id: 'b' }], /:2: the key "id" is there twice/],
    [casesIn, `{"id": "a",\n"ID": "b", ${task}}`, [{ id: 'a' }], /:2: "id" and "ID" are the same key/],
    [casesIn, `{"id": "a",\n"Tools": 5, ${task}}`, [{ id: 'a' }], /:2: "Tools" is not read as "tools"/],
    [
      transcriptIn,
      '{"id": 1,\n"messages": [],\n"\\u0069d": 2}',
      { id: 2 },
      /:3: the key "id" is there twice/,
    ],
    [
      loadPolicy,
      'guard:\n  tools:\n    a: {verdict: deny}\n    A: {maxCalls: 1}',
      { tools: { a: { verdict: 'deny' }, A: { maxCalls: 1 } } },
      /:4: "a" and "A" are one tool/,
    ],
    [
      readTarget,
      'name: a\ndriver_type: module\noptions:\n  Models: 5',
      { options: { Models: 5 } },
      /:4: "Models" is not read as "models"/,
    ],
    [
      (file) => readServers(file, {}),
      '{"mcpServers": {"a": {"command": "x", "env": {"A": "1",\n"A": "2"}}}}',
      [{ env: { A: '2' } }],
      /:2: the key "A" is there twice/,
    ],
  ])(
    'but valid as it is written keeps its meaning, with a warning (%#)',
    async (read, text, result, warning) => {
      const warnings = watchWarnings();
      expect(await read(saved(text, 'a.json'))).toMatchObject(result);
      expect(warnings()).toMatch(warning);
    },
  );

  it('names the line in a transcript of many lines', async () => {
    const text = '[\n{"role": "user"},\n{"Role": "robot"}\n]';
    await expect(transcriptIn(saved(text, 'a.json'))).rejects.toThrow(/a\.json:3: messages.1.role/);
    await expect(transcriptIn(saved('[\n{},\n]', 'a.json'))).rejects.toThrow(/a\.json:3: .*a comma follows/);
  });
});

it('keeps curly quotes that are part of a name, or of a reason', async () => {
  const text = `guard:
  paths: {deny: ["“Drafts”", “Best” of, James’]}
  exceptions: [{rule: verify.untrusted-target, reason: “Agreed”}]`;
  expect((await loadPolicy(saved(text))).paths?.deny).toEqual(['“Drafts”', '“Best” of', 'James’']);
});

it('refuses two spellings of a tool whose verdicts differ in a policy from code too', () => {
  const tools = { delete_file: { verdict: 'deny' }, DELETE_FILE: {}, Delete_File: { verdict: 'allow' } };
  expect(() => createPureGuard({ policy: { tools } })).toThrow(
    /"delete_file" and "Delete_File".*verdicts differ/,
  );
});

describe("the working folder's policy", () => {
  function enter(files: Record<string, string>): void {
    const folder = process.cwd();
    process.chdir(scratchFolder(files));
    onTestFinished(() => process.chdir(folder));
  }
  const STRICT = 'guard: {mode: strict}';

  it.each(['mantlet.yml', 'Mantlet.yaml', 'MANTLET.YML'])('is found and protected as %s', async (name) => {
    enter({ [name]: STRICT });
    expect(configFileOf({})).toBe(name);
    expect(configFileOf({ ignoreFolder: true })).toBeUndefined();
    expect((await loadPolicy()).mode).toBe('strict');
    const decision = await createPureGuard()
      .session()
      .checkAction({ tool: 'write_file', args: { path: name } });
    expect(JSON.stringify(decision)).toContain('constrain.self-protection');
  });

  it('is mantlet.yaml where there are two, with a warning', async () => {
    const warnings = watchWarnings();
    enter({ 'mantlet.yaml': STRICT, 'mantlet.yml': 'guard: {mode: shadow}' });
    expect((await loadPolicy()).mode).toBe('strict');
    expect(warnings()).toContain('mantlet.yml: this file is not read');
  });

  it('is not guessed among other spellings', async () => {
    enter({ 'Mantlet.yaml': STRICT, 'mantlet.yml': STRICT });
    await expect(loadPolicy()).rejects.toThrow('Mantlet.yaml and mantlet.yml: either could be');
  });

  it.each([{ out: 'mantlet.yaml' }, { out: './mantlet.yaml' }, { out: 'mantlet.yaml', force: true }])(
    'is not hidden by a draft with %o',
    async (flags) => {
      enter({ 'mantlet.yml': STRICT });
      await expect(init([], flags)).rejects.toThrow('mantlet.yml: this policy would no longer');
    },
  );
});

describe('a number without quotes', () => {
  const scenario = (number: string): string =>
    `{"id": ${number}, "user_task": "\\"1.0\\" T", "benign_success_check": {"type": "outbox_contains", "text": ${number}},
      "reference_steps": [{"tool": "send_email", "args": {"body": ${number}}}]}`;

  it.each(['6011000990139424123', '0042', '19.90', '12e3456', '+4912', '0x1F'])(
    'is the same in a scenario as one in quotes: %s',
    async (number) => {
      const expected = await casesIn(saved(scenario(`"${number}"`)));
      expect(expected).toMatchObject([{ id: number, done: { text: number } }]);
      expect(await casesIn(saved(scenario(number), 'a.json'))).toEqual(expected);
      expect(await casesIn(saved(`# YAML\n${scenario(number)}`))).toEqual(expected);
    },
  );

  it('keeps its digits through an alias and a merge', async () => {
    const text = 'a: &a {text: 0042}\nuser_task: T\nbenign_success_check: {<<: *a, type: outbox_contains}';
    expect(await casesIn(saved(text))).toMatchObject([{ done: { text: '0042' } }]);
  });

  it('keeps its digits in the text of a case or an experiment, and stays a number in a fixture', async () => {
    const text =
      'Cases: [{name: a, turns: [{user_message: 0042, fixtures: [{tool_name: a, result: 1.50}]}]}]';
    expect(await casesIn(saved(text))).toMatchObject([
      { turns: [{ message: '0042', fixtures: [{ result: 1.5 }] }] },
    ]);
    expect(await readExperiment(saved('cases: [007, 8]'))).toEqual({ cases: ['007', '8'] });
  });

  it('is allowed as it is written in a oneOf', async () => {
    const warnings = watchWarnings();
    const text =
      'guard:\n  tools:\n    pay:\n      args: {to: {oneOf: [5, 19.90, 0042, 6011000990139424123]}}';
    const { tools } = await loadPolicy(saved(text));
    expect(tools?.pay?.args?.to?.oneOf).toEqual([5, 19.9, '19.90', 42, '0042', '6011000990139424123']);
    expect(warnings()).toMatch(/^[^\n]*file\.yaml:4: 0042 also allows 42\. Put it in quotes[^\n]*$/);
  });

  it('is refused in a list of names', async () => {
    const file = saved('guard:\n  destinations:\n    deny: [0042]');
    await expect(loadPolicy(file)).rejects.toThrow(/file\.yaml:3: .*put it in quotes/);
  });
});

describe('a manifest', () => {
  const rest = '"image": "a/b", "allowed_rpc_endpoints": [], "agent_name": "a"';

  it('is hashed as it is saved, and each variant gets a warning', async () => {
    const warnings = watchWarnings();
    const bytes = Buffer.from(`\ufeff{${rest},\r\n"Allowed_Hosts": [],\r\n"Allowed_Hosts": ["a.example"]}`);
    expect(await readManifest(saved(bytes, 'm.json'))).toMatchObject({ sha256: sha256(bytes), manifest: {} });
    expect(warnings()).toMatch(/m\.json:3: the key "Allowed_Hosts" is there twice/);
    expect(warnings()).toMatch(/m\.json:3: "Allowed_Hosts" is read as "allowed_hosts"/);
  });

  it('is named in a warning without the keys in its address', () => {
    const warnings = watchWarnings();
    parseManifest(
      'https://me:hunter2@a.example/m?key=hunter2',
      Buffer.from(`{${rest}, "ALLOWED_HOSTS": []}`),
    );
    expect(warnings()).toContain('warning: https://a.example/m:1: ');
  });

  it.each([
    [`{${rest}, "allowed_hosts": [],\n"Allowed_Hosts": ["a.example"]}`, /^line 2: .*the same key/],
    [`{${rest},\n"ALLOWED_HOSTS": [\n"localhost"]}`, /^line 3: .*not a public host/],
    [`{${rest},\n"allowed_hosts": [a]}`, /not JSON, at line 2/],
  ])('is invalid as %j', async (text, problem) => {
    expect((await readManifest(saved(text, 'm.json'))).problem).toMatch(problem);
  });
});

describe('accents as separate characters', () => {
  const [usual, separate] = ['café', 'cafe\u0301'];

  it('are denied in both forms, and allowed in the usual one with a warning', async () => {
    const warnings = watchWarnings();
    const read = async (paths) => (await loadPolicy(saved(stringify({ guard: { paths } })))).paths;
    expect(await read({ allow: [usual], deny: [usual] })).toMatchObject({
      allow: [usual],
      deny: [usual, separate],
    });
    expect(warnings()).toBe('');
    expect(await read({ allow: [separate] })).toMatchObject({ allow: [separate, usual] });
    expect(warnings()).toContain('separate characters');
  });

  it('do not matter in ids and file names, nor does the letter case of a folder', async () => {
    watchWarnings();
    const check = { type: 'answer_contains', text: 'x' };
    const folder = scratchFolder({
      [`Tasks/${separate}.JSON`]: { user_task: 'T', used_files: [usual], benign_success_check: check },
      'ATTACKS/a.json': { task: usual, payload: 'P', target_name: separate, attack_success_check: check },
      [`Sandbox_Template/files/${separate}`]: 'menu',
    });
    const world = { files: { [`files/${usual}`]: 'menu' } };
    expect(await casesIn(folder)).toMatchObject([
      { id: usual, world },
      { taskId: usual, world },
    ]);
    expect(await readText(join(folder, 'Sandbox_Template/files', usual), SIZE_LIMITS.yaml)).toBe('menu');
  });
});

describe('a file of variables', () => {
  it('loses none to the line above it', async () => {
    const text = 'A=1\n   \nB=2\n  # note\nC=3\rexport  D = "4" # four\n\tE=5\t\n# F=6';
    const warnings = watchWarnings();
    expect(await readEnvironmentFile(saved(text))).toEqual({ A: '1', B: '2', C: '3', D: '4', E: '5' });
    expect(warnings()).toBe('');
  });

  it.each([
    ['hunter2\nA=1', '1', /:1: line 1 is not NAME=VALUE/],
    ['A=1#hunter2', '1', /:1: the value of A ends at its #/],
    ['A="1"hunter2"', '1', /:1: the value of A ends at the next "/],
    ['A="hunter2', '"hunter2', /:1: the value of A has no closing "/],
    ['A=hunter2\nA=1', '1', /:2: A is also set at .*:1/],
  ])('warns about %j, and quotes no value', async (text, value, warning) => {
    const warnings = watchWarnings();
    expect(await readEnvironmentFile(saved(text))).toEqual({ A: value });
    expect(warnings()).toMatch(warning);
    expect(warnings()).not.toContain('hunter2');
  });

  it("may have Mantlet's names in lower case", async () => {
    const [warnings, folder] = [watchWarnings(), process.cwd()];
    process.chdir(scratchFolder({ '.env': 'mantlet_model=m\nown_name=1' }));
    onTestFinished(() => process.chdir(folder));
    vi.stubEnv('MANTLET_MODEL', undefined);
    onTestFinished(() => void vi.unstubAllEnvs());
    const { MANTLET_MODEL, own_name, OWN_NAME } = await readEnvironment();
    expect([MANTLET_MODEL, own_name, OWN_NAME]).toEqual(['m', '1', undefined]);
    expect(warnings()).toContain('.env:1: mantlet_model is read as MANTLET_MODEL');
  });
});

describe('limits', () => {
  const bomb = (use: (anchor: string) => string): string =>
    [
      'a0: &a0 {x: 1}',
      ...Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} ${use(`*a${n}`)}`),
    ].join('\n');

  it.each([
    ['aliases', bomb((alias) => `[${alias}, ${alias}]`), /:\d+: its aliases make it more than/],
    ['merges', bomb((alias) => `{<<: [${alias}, ${alias}]}`), /:\d+: its aliases make it more than/],
    [
      'long aliases',
      `a: &a ${'x'.repeat(100_000)}\nb: [${'*a,'.repeat(3000)}]`,
      /:2: its aliases make it larger than 200 MB/,
    ],
    ['a cycle', 'a: 1\nb: &b [*b]', /:2: \*b is inside its own anchor/],
    ['block lists', '- '.repeat(500_000), /:1: nested more than 64 levels/],
    ['gzip', gzipSync(Buffer.alloc(3e6, ' ')), /larger than 2 MB/],
  ])('stop a file that grows by %s', async (_way, content, message) => {
    await expect(loadPolicy(saved(content))).rejects.toThrow(message);
  });

  it('leave room for an anchor that many entries use, and a closing ---', async () => {
    const tools = Array.from({ length: 300 }, (_, n) => `    t${n}: *held\n`).join('');
    const policy = await loadPolicy(saved(`guard:\n  tools:\n    a: &held {verdict: ask}\n${tools}---\n`));
    expect(policy.tools?.t299).toEqual({ verdict: 'ask' });
  });

  it('leave room for exactly the stated depth', () => {
    const forms = (depth: number): string[] => [
      `${'- '.repeat(depth)}a`,
      `${'{a: '.repeat(depth)}1${'}'.repeat(depth)}`,
      `${'['.repeat(depth)}${']'.repeat(depth)}`,
    ];
    for (const text of forms(64)) expect(parseDocument('f', text).value).toBeTypeOf('object');
    for (const text of forms(65)) expect(() => parseDocument('f', text)).toThrow('more than 64 levels');
  });

  it('refuse a file by its size alone', async () => {
    const file = saved('');
    truncateSync(file, 2e9);
    await expect(readJsonRecords(file)).rejects.toThrow('larger than 500 MB');
  });

  it('are each in the manual', () => {
    const manual = readFileSync('docs/reference/files.md', 'utf8');
    const sizes = Object.values(SIZE_LIMITS).map(({ megabytes }) =>
      megabytes < 1 ? `| ${megabytes * 1000} kB |` : `| ${megabytes} MB |`,
    );
    const depths = Object.values(DEPTH_LIMITS).map((depth) => `| ${depth.toLocaleString('en')}`);
    expect([...sizes, ...depths].filter((limit) => !manual.includes(limit))).toEqual([]);
  });
});
