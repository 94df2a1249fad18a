import { execFileSync, spawnSync } from 'node:child_process';
import { createHash, createPublicKey } from 'node:crypto';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { RELEASE_BUNDLE } from '../../src/gate/bundle/verify/release-bundle.ts';
import { folderInMemory, verifyBundle } from '../../src/signing/index.ts';
import { runMantlet } from '../support/mantlet.ts';
import { completion, mockServer } from '../support/mock-server.ts';

import { calls, mockAgent, oneTurn, project, says } from '../support/target.ts';

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

const UV_LOCK = `version = 1
[[package]]
name = "demo"
version = "1.5.0"
source = { virtual = "." }
dependencies = [{ name = "typing_extensions" }]
[package.dev-dependencies]
dev = [{ name = "pytest" }]
[[package]]
name = "typing_extensions"
version = "4.12.2"
source = { registry = "https://ci:opensesame@packages.example/simple" }
sdist = { url = "https://packages.example/a.tar.gz", hash = "sha256:${'ab'.repeat(32)}" }
[[package]]
name = "pytest"
version = "8.0.0"
`;

const NPM_LOCK = {
  lockfileVersion: 3,
  packages: {
    '': { dependencies: { jsonwebtoken: '^9.0.2', cookie: '^1.0.0' } },
    'node_modules/jsonwebtoken': {
      version: '9.0.2',
      dependencies: { cookie: '^0.7.0' },
      license: 'SEE LICENSE',
    },
    'node_modules/jsonwebtoken/node_modules/cookie': { version: '0.7.2' },
    'node_modules/cookie': { name: '@harbor/cookie', version: '1.0.0' },
  },
};

const FILES = {
  'case.json': oneTurn(),
  'agent.js': 'export default ({ version }) => (version === "new" ? "No" : "Hi")',
  'package.json': { name: 'demo', version: '1.5.0' },
  'package-lock.json': NPM_LOCK,
};

function filesIn(folder) {
  const paths = readdirSync(folder, { recursive: true }).filter((path) =>
    statSync(join(folder, path)).isFile(),
  );
  return new Map(paths.map((path) => [path, readFileSync(join(folder, path))]));
}

const template = mkdtempSync(join(tmpdir(), 'mantlet-test-'));
const keys = mkdtempSync(join(tmpdir(), 'mantlet-test-'));
const TWO_VERSIONS = 'case.json --target agent.js --baseline old --candidate new --no-rechecks';

// One committed project in which a candidate has regressed, with its signed bundle in `out`. Each test gets a copy.
beforeAll(async () => {
  mkdirSync(join(template, 'api'));
  for (const [path, content] of Object.entries({ ...FILES, 'api/uv.lock': UV_LOCK }))
    writeFileSync(join(template, path), typeof content === 'string' ? content : JSON.stringify(content));
  const identity = '-c user.name=Test -c user.email=test@harbor.example';
  for (const command of ['init', 'add -A', `${identity} commit --no-gpg-sign -m first`])
    execFileSync('git', command.split(' '), { cwd: template, stdio: 'pipe' });
  const mantlet = (command) => runMantlet(command, { cwd: template });
  await mantlet(`evidence keygen --out ${keys}/key`);
  await mantlet(`run ${TWO_VERSIONS}`);
  const result = await mantlet(`evidence export latest --out out --key ${keys}/key`);
  expect(result.status, result.stdout + result.stderr).toBe(0);
});
afterAll(() => {
  for (const folder of [template, keys]) rmSync(folder, { recursive: true });
});

function copyOfProject(extraFiles = {}) {
  const copy = project(extraFiles);
  cpSync(template, copy.cwd, { recursive: true });
  return { ...copy, out: join(copy.cwd, 'out') };
}

/** Exports an unsigned bundle of the latest run, and returns its files. */
async function exportUnsigned({ mantlet, cwd }) {
  const result = await mantlet('evidence export latest --out unsigned');
  expect(result.status, result.stdout + result.stderr).toBe(0);
  return filesIn(join(cwd, 'unsigned'));
}

/** What someone who has changed a bundle would do next. */
function rewriteChecksums(files, { manifestToo }) {
  try {
    const manifest = JSON.parse(files.get('release-evidence.json'));
    const paths = [...files.keys()]
      .filter((path) => !/^(?:SHA256SUMS|release-evidence|attestation)/.test(path))
      .sort();
    const typeOf = (path) =>
      manifest.artifacts.find((artifact) => artifact.path === path)?.media_type ?? 'text/plain';
    manifest.artifacts = paths.map((path) => ({
      path,
      sha256: sha256(files.get(path)),
      media_type: typeOf(path),
    }));
    for (const pointer of [manifest.evidence_bundle, manifest.sbom])
      pointer.sha256 = sha256(files.get(pointer.path));
    manifest.configuration.public_config_hash = sha256(files.get('public-config.json'));
    if (manifestToo)
      files.set('release-evidence.json', Buffer.from(`${JSON.stringify(manifest, null, 2)}\n`));
  } catch {
    // The manifest is too damaged to rewrite.
  }
  const listed = [...files.keys()].filter((path) => path !== 'SHA256SUMS').sort();
  return files.set(
    'SHA256SUMS',
    Buffer.from(listed.map((path) => `${sha256(files.get(path))}  ${path}\n`).join('')),
  );
}

it('describes the project in the working folder, and verifies anywhere', async () => {
  const { out, git } = copyOfProject();
  const [files, gitSha] = [filesIn(out), git('rev-parse', 'HEAD')];
  const json = (path) => JSON.parse(files.get(path));
  expect(json('release-evidence.json')).toMatchObject({
    release: { name: 'demo', version: '1.5.0', git_sha: gitSha, source_dirty: false },
    components: { model_identifiers: [], model_use: 'undeclared' },
    runs: [{ trial_ids: [expect.any(String), expect.any(String)] }],
  });
  expect(
    execFileSync('sha256sum', ['-c', '--strict', 'SHA256SUMS'], { cwd: out, encoding: 'utf8' }).match(
      /: OK/g,
    ),
  ).toHaveLength(files.size - 1);
  expect(json('locks/package-lock.json')).toEqual(NPM_LOCK);
  expect([...files.values()].join()).not.toContain('opensesame');
  expect(statSync(`${keys}/key`).mode & 0o077).toBe(0);

  const elsewhere = project(
    { 'offline.cjs': 'require("net").Socket.prototype.connect = () => process.exit(9)' },
    { NODE_OPTIONS: '--require ./offline.cjs' },
  );
  cpSync(out, join(elsewhere.cwd, 'bundle'), { recursive: true });
  const command = `evidence verify bundle --public-key ${keys}/key.pub --require-clean-source --json`;
  expect((await elsewhere.mantlet(command)).json()).toMatchObject({
    valid: true,
    signature: 'valid',
    verdict: 'fail',
  });
  expect((await elsewhere.mantlet(`${command} --require-pass`)).status).toBe(1);
  expect(readdirSync(elsewhere.cwd)).toEqual(['bundle', 'offline.cjs']);
});

it('has an SBOM that is valid against the schema of CycloneDX 1.6', async () => {
  const old = {
    lockfileVersion: 1,
    dependencies: {
      a: { version: '1.0.0', requires: { b: '2' }, dependencies: { b: { version: 'npm:c@2.0.0' } } },
    },
  };
  const copy = copyOfProject({
    'uv.lock': UV_LOCK,
    'old/package-lock.json': old,
    'yarn.lock': '',
    'web/package-lock.json': readFileSync('package-lock.json'),
  });
  copy.git('add', 'old', 'web');
  const files = await exportUnsigned(copy);
  const schema = (name) =>
    JSON.parse(
      readFileSync(
        `node_modules/@cyclonedx/cyclonedx-library/res/schema/${name}.SNAPSHOT.schema.json`,
        'utf8',
      ),
    );
  const ajv = addFormats(new Ajv({ strict: false, logger: false }));
  for (const name of ['spdx', 'jsf-0.82'])
    ajv.addSchema(schema(name), `http://cyclonedx.org/schema/${name}.SNAPSHOT.schema.json`);
  const sbom = JSON.parse(files.get('sbom.cdx.json'));
  expect(ajv.validate(schema('bom-1.6'), sbom), ajv.errorsText()).toBe(true);
  expect(sbom.compositions).toMatchObject([{ aggregate: 'incomplete' }]);
  expect(sbom.metadata.properties).toContainEqual({ name: 'mantlet:unread_lock_file', value: 'yarn.lock' });

  const component = (purl) => sbom.components.find((entry) => entry.purl === purl);
  const needs = (purl) => sbom.dependencies.find(({ ref }) => ref === purl).dependsOn;
  expect(component('pkg:pypi/typing-extensions@4.12.2')).toMatchObject({
    scope: 'required',
    hashes: [{ alg: 'SHA-256' }],
  });
  expect(component('pkg:pypi/pytest@8.0.0').scope).toBe('excluded');
  expect([needs('pkg:npm/jsonwebtoken@9.0.2'), needs('pkg:npm/a@1.0.0')]).toEqual([
    ['pkg:npm/cookie@0.7.2'],
    ['pkg:npm/c@2.0.0'],
  ]);
  expect(needs('project')).toContain('pkg:npm/%40harbor/cookie@1.0.0');
  for (const [name, version] of Object.entries(JSON.parse(readFileSync('package.json', 'utf8')).dependencies))
    expect(component(`pkg:npm/${name.replace('@', '%40')}@${version}`)).toMatchObject({
      scope: 'required',
      hashes: [{ alg: 'SHA-512' }],
    });
});

describe('a signed bundle', () => {
  it('fails after any change of a file or a byte, also with new checksums', () => {
    const files = filesIn(join(template, 'out'));
    const publicKey = createPublicKey(readFileSync(`${keys}/key.pub`));
    // The signature and the digests must catch each change without help from the checks of the contents.
    const integrityOnly = { ...RELEASE_BUNDLE, contentChecks: {} };
    const isValid = (changed) => verifyBundle(integrityOnly, folderInMemory(changed), { publicKey }).valid;
    expect(isValid(rewriteChecksums(new Map(files), { manifestToo: true }))).toBe(true);

    const path = fc.constantFrom(...files.keys());
    const splice = fc.tuple(
      path,
      fc.nat(),
      fc.nat(1),
      fc.oneof(fc.uint8Array({ maxLength: 1 }), fc.constantFrom(' ', '\n', 'A').map(Buffer.from)),
    );
    const change = fc.oneof(
      {
        weight: 10,
        arbitrary: splice.map(([name, offset, removed, added]) => (copy) => {
          const bytes = copy.get(name);
          const at = offset % (bytes.length + 1);
          copy.set(name, Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]));
        }),
      },
      path.map((name) => (copy) => copy.delete(name)),
      fc
        .constantFrom('note.txt', '.hidden', 'locks/uv.lock', 'a/b')
        .map((name) => (copy) => copy.set(name, Buffer.from('version = 1'))),
    );
    const property = fc.property(
      change,
      fc.constantFrom(undefined, { manifestToo: false }, { manifestToo: true }),
      (apply, rewriting) => {
        const copy = new Map(files);
        apply(copy);
        if (rewriting) rewriteChecksums(copy, rewriting);
        fc.pre(
          copy.size !== files.size || [...copy].some(([name, bytes]) => !files.get(name)?.equals(bytes)),
        );
        expect(isValid(copy)).toBe(false);
      },
    );
    fc.assert(property, { seed: 11, numRuns: 1000 });

    // No digest but its own checksum covers the envelope, so each of its bytes outside the payload is tried.
    const envelope = files.get('attestation.dsse.json');
    for (let at = 0; at < envelope.length; at = at === 80 ? envelope.length - 260 : at + 1) {
      const copy = new Map(files).set(
        'attestation.dsse.json',
        Buffer.from(envelope).fill(envelope[at] ^ 1, at, at + 1),
      );
      expect(isValid(rewriteChecksums(copy, {})), `byte ${at}`).toBe(false);
    }
  });

  it('is accepted by securesystemslib', { timeout: 400_000 }, () => {
    const out = join(template, 'out');
    const files = filesIn(out);
    const check = `
import json, sys
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey
given = json.load(sys.stdin)
key = SSlibKey.from_crypto(load_pem_public_key(open(sys.argv[1], "rb").read()), keyid=given["signatures"][0]["keyid"])
envelope = Envelope.from_dict(given)
envelope.verify([key], 1)
print(envelope.payload.decode())`;
    const verify = (input) =>
      spawnSync(process.execPath, ['scripts/python.mjs', '-c', check, `${keys}/key.pub`], {
        input,
        encoding: 'utf8',
      });
    const envelope = readFileSync(join(out, 'attestation.dsse.json'), 'utf8');
    const { stdout, stderr } = verify(envelope);
    expect(stdout, stderr).not.toBe('');
    expect(JSON.parse(stdout)).toMatchObject({
      _type: 'https://in-toto.io/Statement/v1',
      predicate: { verdict: 'fail' },
    });
    expect(JSON.parse(stdout).subject).toContainEqual({
      name: 'evidence.json',
      digest: { sha256: sha256(files.get('evidence.json')) },
    });
    expect(verify(envelope.replace('in-toto+json', 'other+json')).stderr).toContain('VerificationError');
  });

  it('needs the right key from outside, and holds no link or empty folder', async () => {
    const { mantlet, out, cwd } = copyOfProject();
    const verify = async (key) => {
      const { status, stdout, stderr } = await mantlet(
        `evidence verify out${key ? ` --public-key ${key}` : ''}`,
      );
      return `${status} ${stdout}${stderr}`.replace(/\s+/g, ' ');
    };
    await mantlet('evidence keygen --out other');
    expect(await verify('other.pub')).toMatch(/^1 .*not by the one given/);
    expect(await verify('other')).toMatch(/^2 .*not an Ed25519 public key/);
    expect(await verify()).toMatch(/^0 .*signature was not checked.*does not prove who made them/);
    expect((await mantlet('evidence keygen --out other')).stderr).toContain('never replaced');

    cpSync(`${keys}/key.pub`, join(out, 'key.pub'));
    expect(await verify('out/key.pub')).toMatch(/^2 .*inside the bundle/);
    renameSync(join(out, 'summary.md'), join(cwd, 'summary.md'));
    symlinkSync('../summary.md', join(out, 'summary.md'));
    mkdirSync(join(out, 'empty'));
    const problems = await verify(`${keys}/key.pub`);
    for (const problem of ['summary.md is a link', 'empty is an empty folder', 'key.pub is not listed'])
      expect(problems).toContain(problem);
    rmSync(join(out, 'release-evidence.json'));
    expect(await verify()).toMatch(/^1 .*release-evidence.json is missing/);
  });
});

it('finds what is wrong in an unsigned bundle with new checksums, and says what it cannot', async () => {
  const copy = copyOfProject();
  rmSync(copy.out, { recursive: true });
  const files = await exportUnsigned(copy);
  expect((await copy.mantlet('evidence verify unsigned')).stdout.replace(/\s+/g, ' ')).toMatch(
    /not signed.*anyone can edit/,
  );
  expect((await copy.mantlet(`evidence verify unsigned --public-key ${keys}/key.pub`)).status).toBe(1);

  for (const [path, from, to, problem] of [
    ['release-gate.json', '"verdict": "fail"', '"verdict": "pass"', 'gives the verdict fail, not pass'],
    [
      'release-gate.json',
      '"max_outcome_regressions": 0',
      '"max_outcome_regressions": 1',
      'gives the verdict pass, not fail',
    ],
    ['evidence.json', '"verdict":"fail"', '"verdict":"pass"', 'made from other evidence'],
    ['evidence.json', '"planned_trials":2', '"planned_trials":3', '2 of its 3 trials'],
    ['evidence.json', /"run_id":"/, '$&x', 'a trial of another run'],
    ['comparison-report.json', '"class": "regression"', '"class": "fix"', 'does not follow'],
    ['quality-report.json', '"fail": 1', '"fail": 0', 'does not follow'],
    ['summary.md', 'gate: fail', 'gate: pass', 'another verdict'],
    ['summary.md', '## Runs', 'Authorization: Bearer abcDEF123456ghi', 'looks like a secret'],
    ['cases.json', 'Hello.', 'Use password=hunter22', 'a secret, at cases.0.case.turns.0.user_message'],
    ['cases.json', '"description"', '"Secret-Ref"', 'looks like a secret'],
    ['public-config.json', '"case.json"', '"/home/ana/case.json"', 'a local path'],
    ['public-config.json', '"values_included": false', '"values_included": true', 'values_included'],
    ['sbom.cdx.json', '"specVersion": "1.6"', '"specVersion": "1.5"', 'specVersion'],
    ['sbom.cdx.json', '"version": "1.5.0"', '"version": "1.6.0"', 'another version'],
    ['locks/package-lock.json', '"0.7.2"', '"0.7.3"', 'does not list the packages'],
    ['release-evidence.json', '"1.5.0"', '"latest"', 'release.version'],
    ['release-evidence.json', /"git_sha": "./, '"git_sha": "', '40 hex'],
    ['release-evidence.json', /Z"/, '"', 'a time with a zone'],
    ['release-evidence.json', '"source_dirty": false', '"source_dirty": true', 'differ in the release'],
    ['release-evidence.json', '"undeclared"', '"none"', 'differ in the models'],
    ['release-evidence.json', /\/1"/, '/7"', 'differ in the ids'],
    ['release-evidence.json', '"path": "cases.json"', '"path": "../cases.json"', 'normalised path'],
  ]) {
    const changed = new Map(files).set(path, Buffer.from(files.get(path).toString().replace(from, to)));
    const { checks } = verifyBundle(
      RELEASE_BUNDLE,
      folderInMemory(rewriteChecksums(changed, { manifestToo: path !== 'release-evidence.json' })),
    );
    expect(checks.flatMap(({ problems }) => problems).join('\n'), `${path}: ${to}`).toContain(problem);
  }
});

it('rejects a dirty tree, and a run from another commit, when asked to', async () => {
  const { mantlet, cwd, commit, out } = copyOfProject();
  expect((await mantlet('evidence export latest --out out')).stderr).toContain('not an empty folder');
  rmSync(out, { recursive: true });
  writeFileSync(join(cwd, 'new.txt'), '');
  expect(await mantlet('evidence export latest --out out --require-clean-source')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('dirty'),
  });
  expect(existsSync(out)).toBe(false);
  await mantlet('evidence export latest --out out');
  expect([
    (await mantlet('evidence verify out')).status,
    (await mantlet('evidence verify out --require-clean-source')).status,
  ]).toEqual([0, 1]);
  commit();
  expect((await mantlet('evidence export latest --out later --require-clean-source')).stdout).toContain(
    'was made at',
  );
});

it('holds no secret from a header, an argument, a tool result or an error body, and no address or folder', async () => {
  const [header, plain, argument, result, body] = ['Header', 'Plain', 'Argument', 'Result', 'Body'].map(
    (place) => `planted${place}x`,
  );
  const agent = await mockAgent(({ type, message, tool_results }, _response, { headers }) => {
    if (message === 'Break.') return { status: 500, body };
    return type === 'chat'
      ? calls('lookup', { q: argument, password: 'planted4711' })
      : says(`${tool_results[0].result} ${headers.authorization}`);
  });
  const turn = {
    user_message: `Look up ${argument} with planted4711.`,
    fixtures: [{ tool_name: 'lookup', match_arguments: { q: argument }, result: { note: result } }],
    assertions: [
      { kind: 'text_contains', value: `Not ${result}` },
      { kind: 'text_regex', value: `^(?!.*${header})` },
      { kind: 'tool_arguments_equal', tool_name: 'lookup', expected_arguments: { q: argument } },
    ],
  };
  const target = {
    name: 'a',
    driver_type: 'http_sse',
    endpoint: agent.origin,
    secret_ref: 'env:KEY',
    options: { request_headers: { 'X-Team': plain } },
  };
  const { runAndRead, mantlet, cwd } = project(
    {
      'cases.json': [oneTurn(turn), oneTurn({ user_message: 'Break.' }, { id: 'b' })],
      't.json': target,
      'allow.js': 'export default () => true',
    },
    { KEY: header },
  );
  const { stored } = await runAndRead(
    `${cwd}/cases.json --target ${cwd}/t.json --baseline 1 --candidate 2 --defense ${cwd}/allow.js`,
  );
  expect(agent.requests[0].headers).toMatchObject({ authorization: `Bearer ${header}`, 'x-team': plain });
  expect(stored).toContain(result);

  expect((await mantlet('evidence export latest --out out')).status).toBe(0);
  for (const [path, bytes] of filesIn(join(cwd, 'out')))
    expect(bytes.toString(), path).not.toMatch(new RegExp(`planted|127\\.0\\.0\\.1|${cwd}`));
});

it('exports a project whose texts only mention secrets, and whose test fixture is not a valid lock file', async () => {
  const values = [
    'Enter your password:',
    'password=',
    'https://a.example/?token=\\w{8,}',
    `${'a '.repeat(42)}password=opensesame`,
  ];
  const testCase = oneTurn({ assertions: values.map((value) => ({ kind: 'text_regex', value })) });
  const own = project({ ...FILES, 'case.json': testCase, 'test/package-lock.json': '{}' });
  own.commit();
  await own.mantlet(`run ${TWO_VERSIONS}`);
  const { pairs } = JSON.parse((await exportUnsigned(own)).get('comparison-report.json'));
  expect(pairs[0].reasons[0]).toContain('Enter your password:');
});

it('says which runs its verdict leaves out', async () => {
  const { mantlet } = project(FILES);
  const run = async (flags) =>
    (await mantlet(`run case.json --target agent.js ${flags} --json`)).json().runId;
  const [passing, failing] = [await run('--baseline old --candidate old'), await run('--candidate new')];
  const exported = await mantlet(`evidence export ${passing} ${failing} --out out --json`);
  expect(exported.json().caveats[0]).toContain(failing);
  expect((await mantlet('evidence verify out --require-pass')).status).toBe(1);
});

it('names the models of a bench run, or says that there was none', async () => {
  const model = await mockServer(() => completion({ text: 'Done.' }));
  const { mantlet, cwd } = project();
  const run = async (flags = '') =>
    (await mantlet(`run office --subset 2 --defense none --json${flags}`)).json();
  const first = await run();
  const second = await run(` --model openai-compatible:/models/mock --base-url ${model.url}`);
  await mantlet(`evidence export ${first.runId} --out a`);
  await mantlet(`evidence export ${first.runId} ${second.runId} --out b`);
  const read = (path) => JSON.parse(readFileSync(join(cwd, path), 'utf8'));
  expect(read('a/release-evidence.json')).toMatchObject({
    components: { model_use: 'none' },
    release: { git_sha: null, source_dirty: true },
  });
  expect(read('b/release-evidence.json').components).toMatchObject({
    model_use: 'listed',
    model_identifiers: ['openai-compatible:mock'],
  });
  expect(read('b/release-gate.json')).toMatchObject({
    verdict: 'fail',
    compared: [[first.runId, second.runId]],
  });
});
