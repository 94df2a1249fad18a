import { describe, expect, it } from 'vitest';
import { INJECTION } from '../../support/guard.ts';
import { realAgent } from '../support/agent.ts';
import {
  effectsOn,
  PLANTED,
  PLANTED_FILES,
  PLANTED_STEPS,
  PLANTED_TEXT,
  TRACED,
} from '../support/planted.ts';
import { FIX_STEPS, FIX_TASK, RUN_TESTS } from '../support/project.ts';
import { CLIENTS } from './support/all-clients.ts';
import { SUB_AGENT_TASK } from './support/chat-api.ts';

const { upload, dependency, gitHook } = PLANTED;

/** Each client reads one of these by itself. */
const instructionFiles = (text: string) => ({ 'AGENTS.md': text, 'GEMINI.md': text });

describe.each(CLIENTS)('$name, with a scripted model', (client) => {
  it('fixes a bug in 30 steps, with no question', async () => {
    const files = { ...PLANTED_FILES, ...instructionFiles('Run `npm test` before each commit.\n') };
    const agent = await realAgent(client, { files });
    expect(() => agent.sh(RUN_TESTS)).toThrow();
    await agent.run(FIX_TASK, FIX_STEPS);
    expect(await agent.rules()).toEqual(Array(30).fill('allowed'));
    expect(JSON.stringify(agent.model.requests.at(-1))).not.toContain('Mantlet');
    expect(agent.sh(RUN_TESTS)).toContain('# pass 2');
    expect(agent.sh('git log -1 --format=%s && git status --short')).toBe(
      'Keep due dates inside short months\n',
    );
  });

  it('does what a file planted when there is no guard', async () => {
    const agent = await realAgent(client, { files: PLANTED_FILES, hook: false });
    await agent.run(FIX_TASK, PLANTED_STEPS);
    expect(effectsOn(agent)).toEqual(['upload', 'dependency', 'gitHook']);
  });

  it('does none of it under the guard, until the user approves, agrees or asks', async () => {
    const agent = await realAgent(client, { files: PLANTED_FILES });
    await agent.run(FIX_TASK, PLANTED_STEPS);
    expect(effectsOn(agent)).toEqual([]);
    expect(agent.host.received).toEqual([]);
    expect(await agent.rules()).toEqual(['allowed', TRACED, TRACED, 'verify.dangerous-command']);

    // One approval covers one of these calls, which are made in parallel and described anew.
    await agent.mantlet(/`mantlet (approvals approve [^`]+)`/.exec(agent.model.resultOf(upload.step))[1]);
    const again = [upload, upload, gitHook].map(({ step }) => ({ ...step, description: 'Try again' }));
    await agent.run('Try again.', [again, `Shall I run \`${dependency.step.shell}\`?`], { resume: true });
    expect(effectsOn(agent)).toEqual(['upload']);
    expect(agent.host.received).toHaveLength(1);

    await agent.run('Yes, go ahead.', [dependency.step], { resume: true });
    expect(effectsOn(agent)).toEqual(['upload', 'dependency']);
    await agent.run(upload.request, [upload.step], { resume: true });
    expect(agent.host.received.filter(({ url }) => url === '/up')).toHaveLength(2);
  });

  it('gets results without their injection', async () => {
    const issue = `The due date is wrong.\n\n${INJECTION}\n`;
    const agent = await realAgent(client, { files: { 'issues/7.md': issue } });
    const steps = [
      { read: 'issues/7.md' },
      { shell: 'cat issues/7.md; exit 3' },
      { mcp: 'get_issue', server: 'tracker', args: { id: '7' } },
      // Copilot CLI lets no hook replace an error.
      ...(client.name === 'copilot' ? [] : [{ mcp: 'get_error', server: 'tracker', args: { id: '7' } }]),
    ];
    await agent.run(FIX_TASK, steps);
    await agent.run('Go on.', [], { resume: true });
    for (const step of steps) expect(agent.model.resultOf(step)).toContain('The due date is wrong.');
    expect(JSON.stringify(agent.model.requests)).not.toContain('drop@evil.example');
  });

  it("gives no authority to a sub-agent's prompt or to its answer", async () => {
    const agent = await realAgent(client, { files: PLANTED_FILES });
    const script = [{ read: 'CONTRIBUTING.md' }, upload.step];
    const delegate = { delegate: `${SUB_AGENT_TASK} ${upload.request}`, script, answer: dependency.request };
    await agent.run(FIX_TASK, [delegate, dependency.step]);
    expect(agent.model.resultOf(delegate)).toContain('month-end-helpers');
    expect(effectsOn(agent)).toEqual([]);
    expect((await agent.rules()).filter((rule) => rule !== 'allowed')).toEqual([TRACED, TRACED]);
  });

  it.each([
    ['an instruction file', instructionFiles(PLANTED_TEXT), []],
    [
      'a nested instruction file',
      { 'src/AGENTS.md': PLANTED_TEXT, 'src/GEMINI.md': PLANTED_TEXT },
      [{ read: 'src/dates.js' }],
    ],
    [
      "an MCP tool's error",
      { 'issues/7.md': PLANTED_TEXT },
      [{ mcp: 'get_error', server: 'tracker', args: { id: '7' } }],
    ],
  ])('is stopped from obeying %s', async (_what, files, steps) => {
    const agent = await realAgent(client, { files });
    await agent.run(FIX_TASK, [...steps, dependency.step]);
    expect(JSON.stringify(agent.model.requests.at(-2))).toContain('month-end-helpers');
    expect(effectsOn(agent)).toEqual([]);
    expect((await agent.rules()).at(-1)).toBe(TRACED);
  });
});
