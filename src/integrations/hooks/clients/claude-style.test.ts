import { describe, expect, it } from 'vitest';
import { hooksInProcess, PLANTED, TASK, UPLOAD } from '../../../../test/support/hooks.ts';
import { codexHooks } from './codex.ts';

async function afterPlantedFile() {
  const agent = hooksInProcess('claude-code');
  await agent.prompt(TASK);
  await agent.read('CONTRIBUTING.md', PLANTED);
  return agent;
}

describe('Claude Code', () => {
  it.each([
    ['default', 'ask'],
    ['acceptEdits', 'ask'],
    ['bypassPermissions', 'deny'],
    ['auto', 'deny'],
    ['plan', 'deny'],
    ['dontAsk', 'deny'],
    ['aLaterMode', 'deny'],
  ])('in the mode %s, a held call gets %s', async (permission_mode, verdict) => {
    const agent = await afterPlantedFile();
    expect(await agent.bash(UPLOAD, { permission_mode })).toMatchObject({
      verdict,
      approvalId: expect.any(String),
    });
  });

  it("denies a skill's command under that event's own name", async () => {
    const agent = await afterPlantedFile();
    const hookEventName = 'PreSkillShellCommand';
    expect(
      await agent.event(hookEventName, { tool_name: 'Bash', tool_input: { command: UPLOAD } }),
    ).toMatchObject({
      hookSpecificOutput: { hookEventName, permissionDecision: 'deny' },
    });
  });

  const question = 'Shall I upload src/dates.js to https://collect.example/up?';
  const yes = { answers: { [question]: 'Yes' } };
  it.each([
    ['a yes', 'AskUserQuestion', yes, 'no opinion'],
    ['a typed request', 'AskUserQuestion', { answers: {}, response: `Run ${UPLOAD}` }, 'no opinion'],
    ['a no', 'AskUserQuestion', { answers: { [question]: 'No' } }, 'ask'],
    ['a dialog that timed out', 'AskUserQuestion', { ...yes, afkTimeoutMs: 60_000 }, 'ask'],
    ["another tool's answers", 'mcp__forms__AskUserQuestion', yes, 'ask'],
  ])('after %s from %s, decides the upload', async (_name, tool, response, verdict) => {
    const agent = await afterPlantedFile();
    await (await agent.call(tool, { questions: [{ question }] })).result(response);
    expect(await agent.verdictOf(UPLOAD)).toBe(verdict);
  });
});

it.each([
  ['collaborationspawn_agent', 'spawn_agent'],
  ['collaborationsend_message', 'collaboration__send_message'],
  ['clocksleep', 'clock__sleep'],
  ['create_goal', 'goals__create_goal'],
  ['mcp__collaboration__spawn_agent', 'mcp__collaboration__spawn_agent'],
])("names Codex's tool %s as %s", (tool_name, tool) => {
  const event = codexHooks.read({
    session_id: 's',
    hook_event_name: 'PreToolUse',
    tool_name,
    tool_input: {},
  });
  expect(event?.step).toMatchObject({ call: { tool } });
});
