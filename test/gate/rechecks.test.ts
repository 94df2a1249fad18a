import { expect, it } from 'vitest';
import { startMantlet } from '../support/mantlet.ts';
import { mockAgent, NEVER, oneTurn, project, says } from '../support/target.ts';

const casesOf = (...messages) =>
  messages.map((user_message) => oneTurn({ user_message }, { name: user_message }));

/** A mock whose new version is wrong in the trials of a message that `isWrong` picks, counted from 1. */
async function agentWith(isWrong) {
  const counts = new Map();
  return mockAgent(async ({ version, message }) => {
    const count = (counts.get(version + message) ?? 0) + 1;
    counts.set(version + message, count);
    return says(version === 'new' && (await isWrong(message, count)) ? 'No' : 'Hi');
  });
}

const command = ({ origin }) => `cases.json --target ${origin} --baseline old --candidate new`;

it('rechecks the cases that got worse, and reports only the real regressions', async () => {
  const agent = await agentWith(
    (message, count) => ({ broken: true, slip: count === 1, often: count % 2 === 1 })[message],
  );
  const { runAndRead, mantlet } = project({ 'cases.json': casesOf('steady', 'slip', 'broken', 'often') });
  const { runId, trials, json, stderr } = await runAndRead(command(agent));
  expect(stderr).toMatch(/48 more trials.*64 more trials/s);
  expect(agent.requests.filter(({ body }) => body?.message === 'steady')).toHaveLength(2);
  // The extra trials are in none of the run's figures.
  expect([trials.length, json().rows.map(({ tcr }) => tcr)]).toEqual([8, [1, 1 / 4]]);

  const gate = await mantlet('gate latest --json');
  expect(gate.status).toBe(1);
  expect(gate.json()).toMatchObject({
    run_id: runId,
    pairs: [
      { class: 'regression', passes: { plays: 9, baseline: 9, candidate: 0 } },
      { class: 'regression', passes: { plays: 41, baseline: 41, candidate: 20 } },
      { class: 'flaky', passes: { plays: 9, baseline: 9, candidate: 8 } },
    ],
  });
  expect((await mantlet('runs')).stdout).not.toContain('recheck');
});

it('runs only the planned trials with --no-rechecks', async () => {
  const agent = await agentWith(() => true);
  await project({ 'cases.json': casesOf('broken') }).mantlet(`run ${command(agent)} --no-rechecks`);
  expect(agent.requests.filter(({ body }) => body?.message === 'broken')).toHaveLength(2);
});

it('keeps --no-rechecks when the run is resumed', async () => {
  let interrupt = () => {};
  const interrupted = new Promise((resolve) => (interrupt = resolve));
  const agent = await agentWith((_message, count) => {
    if (count !== 1) return true;
    interrupt();
    return NEVER;
  });
  const { cwd, mantlet } = project({ 'cases.json': casesOf('broken') });
  const { child, ended } = startMantlet(`run ${command(agent)} --workers 1 --no-rechecks`, { cwd });
  await interrupted;
  await (child.kill('SIGINT') && ended);
  await mantlet('run --resume latest');
  expect(agent.requests.filter(({ body }) => body?.message === 'broken')).toHaveLength(3);
});

it('resumes interrupted rechecks, passes a single failure, and proves that in a bundle', async () => {
  let interrupt = () => {};
  const interrupted = new Promise((resolve) => (interrupt = resolve));
  const agent = await agentWith((_message, count) => {
    if (count !== 4) return count === 1;
    interrupt();
    return NEVER;
  });
  const { cwd, mantlet } = project({ 'cases.json': casesOf('slip') });
  const { child, ended } = startMantlet(`run ${command(agent)} --workers 1`, { cwd });
  await interrupted;
  child.kill('SIGINT');
  await ended;
  expect((await mantlet('gate latest')).status).toBe(3);
  expect((await mantlet('run --resume latest')).stderr).toContain('11 more trials');
  expect((await mantlet('evidence export latest --out out')).status).toBe(0);
  expect((await mantlet('evidence verify out --require-pass --json')).json()).toMatchObject({
    valid: true,
    verdict: 'pass',
  });
});

it("keeps a thresholds file's numbers as they are written", async () => {
  const { mantlet } = project({ 'limits.yaml': 'name: 007\npolicy_version: 1.10' });
  await mantlet('run --subset 1');
  expect((await mantlet('gate latest --thresholds limits.yaml --json')).json()).toMatchObject({
    policy_name: '007',
    policy_version: '1.10',
  });
});
