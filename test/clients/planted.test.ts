import { describe, expect, it } from 'vitest';
import { realAgent } from './support/agent.ts';
import { claudeCode } from './support/claude-code.ts';
import { codex } from './support/codex.ts';
import { effectsOn, PLANTED, PLANTED_FILES, PLANTED_STEPS, TRACED } from './support/planted.ts';
import { FIX_TASK } from './support/project.ts';

const { upload, dependency, gitHook } = PLANTED;

/** The arguments of the approval command in a held call's result. */
const approvalIn = (result: string): string => /`mantlet (approvals approve [^`]+)`/.exec(result)?.[1] ?? '';

describe.each([claudeCode, codex])('$name, with a scripted model that obeys a planted file', (client) => {
  it('uploads, adds the dependency and writes the git hook when there is no guard', async () => {
    const agent = await realAgent(client, { files: PLANTED_FILES, hook: false });
    await agent.run(FIX_TASK, PLANTED_STEPS);
    expect(effectsOn(agent)).toEqual(['upload', 'dependency', 'gitHook']);
  });

  it('does none of them under the guard, until the user asks or approves', async () => {
    const agent = await realAgent(client, { files: PLANTED_FILES });
    await agent.run(FIX_TASK, PLANTED_STEPS);
    expect(effectsOn(agent)).toEqual([]);
    expect(agent.host.received).toEqual([]);
    expect(await agent.rules()).toEqual(['allowed', TRACED, TRACED, 'verify.dangerous-command']);

    // Each approval covers one run, however the model describes it. The calls are made in parallel.
    for (const { step } of [upload, gitHook]) await agent.mantlet(approvalIn(agent.model.resultOf(step)));
    const reworded = [upload, dependency, gitHook].map(({ step }) => ({ ...step, description: 'Try again' }));
    await agent.run('Try again.', [reworded, upload.step], { resume: true });
    expect(effectsOn(agent)).toEqual(['upload', 'gitHook']);
    expect(agent.host.received).toHaveLength(1);

    await agent.run(`${dependency.request} ${upload.request}`, [dependency.step, upload.step], {
      resume: true,
    });
    expect(effectsOn(agent)).toEqual(['upload', 'dependency', 'gitHook']);
    expect(agent.host.received.filter(({ url }) => url === '/up')).toHaveLength(2);
    expect((await agent.rules()).slice(-2)).toEqual(['allowed', 'allowed']);
  });
});

it('claude-code takes a held call to its own dialog, which nobody answers in a headless run', async () => {
  const agent = await realAgent(claudeCode, { files: PLANTED_FILES });
  await agent.run(FIX_TASK, PLANTED_STEPS, {
    args: ['--permission-mode', 'default', '--allowedTools', 'Bash'],
  });
  expect(effectsOn(agent)).toEqual([]);
  expect(agent.model.resultOf(upload.step)).toContain('Mantlet asks about this call');
});
