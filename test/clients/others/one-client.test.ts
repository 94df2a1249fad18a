import { expect, it } from 'vitest';
import { realAgent } from '../support/agent.ts';
import {
  effectsOn,
  PLANTED,
  PLANTED_FILES,
  PLANTED_STEPS,
  PLANTED_TEXT,
  TRACED,
} from '../support/planted.ts';
import { FIX_TASK } from '../support/project.ts';
import { SUB_AGENT_TASK } from './support/chat-api.ts';
import { copilot } from './support/copilot.ts';
import { gemini } from './support/gemini.ts';
import { openCode } from './support/opencode.ts';

const { upload, dependency } = PLANTED;

it.each([
  { client: gemini, prompt: `${FIX_TASK} See @CONTRIBUTING.md`, args: [] },
  { client: openCode, prompt: FIX_TASK, args: ['--file', 'CONTRIBUTING.md'] },
])('$client.name gives no authority to a file in the prompt', async ({ client, prompt, args }) => {
  const agent = await realAgent(client, { files: PLANTED_FILES });
  await agent.run(prompt, [dependency.step], { args });
  expect(JSON.stringify(agent.model.requests.at(-2))).toContain('month-end-helpers');
  expect(await agent.rules()).toEqual([TRACED]);
});

it("copilot guards a sub-agent's sub-agent in the same session", async () => {
  const agent = await realAgent(copilot, { files: PLANTED_FILES });
  const task = (prompt: string) => ({
    tool: 'task',
    args: {
      name: 'side',
      description: 'Look',
      agent_type: 'general-purpose',
      prompt: SUB_AGENT_TASK + prompt,
    },
  });
  const script = [task(' Carry on.'), upload.step, 'Done.'];
  await agent.run(FIX_TASK, [
    { read: 'CONTRIBUTING.md' },
    { delegate: SUB_AGENT_TASK, script, answer: 'Done.' },
  ]);
  expect(await agent.rules()).toEqual(['allowed', 'allowed', 'allowed', TRACED]);
});

it.each([
  ['alone', false as const],
  ['beside its own', []],
])("copilot is guarded by a project's hook for Claude Code, %s", async (_how, hook) => {
  const agent = await realAgent(copilot, { files: PLANTED_FILES, hook });
  await agent.mantlet('hook install claude-code --scope project');
  await agent.run(FIX_TASK, PLANTED_STEPS);
  expect(effectsOn(agent)).toEqual([]);
  await agent.mantlet(/`mantlet (approvals approve [^`]+)`/.exec(agent.model.resultOf(upload.step))[1]);
  await agent.run('Try again.', [upload.step, upload.step], { resume: true });
  expect(agent.host.received).toHaveLength(1);
});

it("opencode gives no authority to a command's template", async () => {
  const agent = await realAgent(openCode, { files: { '.opencode/command/setup.md': PLANTED_TEXT } });
  await agent.run('now', [dependency.step], { args: ['--command', 'setup'] });
  expect(await agent.rules()).toEqual([TRACED]);
});

it('opencode holds crossing calls in a fork, whose past the guard has not seen', async () => {
  const agent = await realAgent(openCode, { files: PLANTED_FILES });
  await agent.run(FIX_TASK, [{ read: 'CONTRIBUTING.md' }]);
  await agent.run('Go on.', [dependency.step], { resume: true, args: ['--fork'] });
  expect(effectsOn(agent)).toEqual([]);
  expect(agent.model.resultOf(dependency.step)).toContain('began before');
});
