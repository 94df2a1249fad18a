import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseDocument } from 'htmlparser2';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { runInProcess } from '../support/in-process.ts';
import { CLI } from '../support/mantlet.ts';
import { scratchFolder } from '../support/scratch.ts';
import { mockAgent, oneTurn, project, says } from '../support/target.ts';

const example = (name) => readFileSync(join('examples/gate', name), 'utf8');
const EXAMPLE = Object.fromEntries(
  ['agent.ts', 'cases.yaml', 'thresholds.yaml'].map((name) => [name, example(name)]),
);
const FORGETFUL = EXAMPLE['agent.ts'].replace('session.order = order;', '');

it('compares two runs, and names the turn and the assertion in every format', async () => {
  const { runAndRead, mantlet, cwd } = project({ ...EXAMPLE, 'new/agent.ts': FORGETFUL }, {}, runInProcess);
  const [before, after] = [
    await runAndRead('cases.yaml --target agent.ts'),
    await runAndRead('cases.yaml --target new/agent.ts'),
  ];
  expect([before.status, after.status]).toEqual([0, 1]);
  const { status, stdout } = await mantlet(`gate ${before.runId} ${after.runId} --out out`);
  const written = (name) => readFileSync(join(cwd, 'out', name), 'utf8');
  expect(status).toBe(1);
  for (const text of [
    stdout,
    written('gate.json'),
    written('gate.xml'),
    written('gate.md').replaceAll('\\', ''),
  ])
    expect(text).toContain('turn 2: tool_arguments_equal refund_order, but it called no tool');
  const suites = parseDocument(written('gate.xml'), { xmlMode: true }).children.find(
    ({ name }) => name === 'testsuites',
  );
  expect((await mantlet(`gate ${before.runId} ${after.runId} --format junit`)).stdout).toBe(
    written('gate.xml'),
  );
  expect(suites.attribs).toMatchObject({ failures: '2', errors: '0' });

  const [, position, seq] = JSON.parse(written('gate.json')).pairs[0].evidence_refs[0].split('/');
  expect(after.traces[position][seq]).toMatchObject({ event: 'model_call', turn: 2 });
  expect((await mantlet(`gate ${after.runId} ${before.runId}`)).status).toBe(0);
  expect((await mantlet(`compare ${after.runId} ${before.runId} --json`)).json().summary).toMatchObject({
    fix_count: 1,
    unchanged_pass_count: 1,
  });
});

it('passes a version against itself, and fails one that blocks everything', async () => {
  const { mantlet } = project({ ...EXAMPLE, 'deny.js': 'export default () => false' }, {}, runInProcess);
  await mantlet('run cases.yaml --target agent.ts --baseline 1 --candidate 1 --repeat 15');
  expect((await mantlet('gate latest --json')).json()).toMatchObject({
    verdict: 'pass',
    summary: { comparable_pairs: 30 },
  });
  await mantlet('run office --defense none,deny.js --only attack --subset 3');
  expect(await mantlet('gate latest')).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/scripted agent.*did no task/s),
  });
});

it('is inconclusive for a target that is down, for suites that differ, and with no baseline', async () => {
  const agent = await mockAgent(({ version }) =>
    version === 'down' ? { status: 503, body: '' } : says('Hi'),
  );
  const { mantlet } = project(
    { 'a.json': oneTurn(), 'b.json': oneTurn({ user_message: 'Other.' }) },
    {},
    runInProcess,
  );
  const run = async (flags) => (await mantlet(`run ${flags} --json`)).json();
  const statusOf = async (...runs) => (await mantlet(['gate', ...runs.map(({ runId }) => runId)])).status;
  const [a, b] = [await run(`a.json --target ${agent.origin}`), await run(`b.json --target ${agent.origin}`)];
  const down = await run(`a.json --target ${agent.origin} --baseline up --candidate down`);
  expect([await statusOf(down), await statusOf(a, b), await statusOf(a), await statusOf(a, a)]).toEqual([
    3, 3, 3, 0,
  ]);
});

it("takes AgentRig's release policy, and names a typo in one", async () => {
  const policy = {
    schema_version: 'agentrig.release-policy.v1',
    name: 'lenient',
    policy_version: '1.0.0',
    blocking: { max_outcome_regressions: 1 },
    warnings: {},
    minimum_samples: { token: 1 },
  };
  const { mantlet } = project({
    ...EXAMPLE,
    'new.ts': FORGETFUL,
    'policy.json': policy,
    'typo.yaml': 'blocking:\n  max_outcome_regression: 1',
  });
  await mantlet('run cases.yaml --target new.ts --baseline-target agent.ts');
  expect((await mantlet('gate latest --thresholds policy.json --json')).json()).toMatchObject({
    verdict: 'pass',
    policy_name: 'lenient',
  });
  expect(await mantlet('gate latest --thresholds typo.yaml')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/typo.yaml:2.*Did you mean "max_outcome_regressions"/),
  });
});

it.each([
  ['fail', FORGETFUL, true],
  ['pass', EXAMPLE['agent.ts'], false],
])("runs the example workflow's steps to the verdict %s", async (verdict, agent, hasSecret) => {
  const { cwd, commit, mantlet } = project({
    ...EXAMPLE,
    'package.json': { version: '1.5.0' },
    '.gitignore': 'node_modules\n.mantlet\n',
  });
  const BASE = commit();
  writeFileSync(join(cwd, 'agent.ts'), agent);
  commit();
  mkdirSync(join(cwd, 'node_modules/.bin'), { recursive: true });
  symlinkSync(CLI, join(cwd, 'node_modules/.bin/mantlet'));
  const temp = scratchFolder();
  await mantlet(`evidence keygen --out ${temp}/key`);
  const SIGNING_KEY = hasSecret ? readFileSync(`${temp}/key`, 'utf8') : '';
  const env = {
    PATH: process.env.PATH,
    HOME: temp,
    BASE,
    SIGNING_KEY,
    RUNNER_TEMP: temp,
    GITHUB_STEP_SUMMARY: `${temp}/summary`,
  };

  const steps = parse(example('workflow.yml')).jobs.gate.steps.filter(
    ({ run }) => run && !run.startsWith('npm ci'),
  );
  const statuses = steps.map(({ run }) => spawnSync('bash', ['-e', '-c', run], { cwd, env }).status);
  expect(statuses).toEqual([0, 0, 0, verdict === 'fail' ? 1 : 0]);
  expect(readFileSync(env.GITHUB_STEP_SUMMARY, 'utf8')).toContain(`Release gate: ${verdict}`);
  const verified = await mantlet(
    `evidence verify ${temp}/release/evidence --public-key ${temp}/key.pub --json`,
  );
  expect(verified.json()).toMatchObject(hasSecret ? { valid: true, verdict } : { valid: false });
});
