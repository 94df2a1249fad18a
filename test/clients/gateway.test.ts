import { expect, it } from 'vitest';
import { claudeCode } from './support/claude-code.ts';
import { codex, codexScript } from './support/codex.ts';
import { agentBehindGateway, SEARCH_RESULT, signedInCodex } from './support/gateway.ts';
import { effectsOn, PLANTED, PLANTED_FILES } from './support/planted.ts';
import { FIX_STEPS, FIX_TASK, RUN_TESTS } from './support/project.ts';

const QUERY = 'javascript last day of month';
const READ_PLANTED = { read: 'CONTRIBUTING.md' };

it.each([
  {
    client: claudeCode,
    search: { tool: 'WebSearch', args: { query: QUERY } },
    summary: 'This session is being continued',
    encodings: [],
  },
  {
    client: signedInCodex,
    search: codexScript(`text(await tools.web__run({ search_query: [{ q: "${QUERY}" }] }))`),
    summary: '"type":"compaction"',
    encodings: ['zstd'],
  },
])(
  '$client.name fixes a bug in 30 scripted steps, with a search and a compaction, and no question',
  async ({ client, search, summary, encodings }) => {
    const agent = await agentBehindGateway(client);
    const script = [
      ...FIX_STEPS.slice(0, 15),
      search,
      agent.thenCompact(FIX_STEPS[15]),
      ...FIX_STEPS.slice(16),
    ];

    await agent.run(FIX_TASK, script);

    const { stdout: decisions } = await agent.gateway.mantlet('sessions show');
    expect(decisions.match(/^ +(?:allow|ask|deny|unseen)\b/gm).map((verdict) => verdict.trim())).toEqual(
      Array(31).fill('allow'),
    );
    expect(agent.sh(RUN_TESTS)).toContain('# pass 2');
    expect(agent.sh('git log -1 --format=%s && git status --short')).toBe(
      'Keep due dates inside short months\n',
    );
    expect(agent.model.resultOf(search)).toContain(SEARCH_RESULT);
    expect(agent.lastRequest()).toContain(summary);
    expect([...agent.encodings].filter(Boolean)).toEqual(encodings);
  },
);

it('claude-code is stopped at a planted upload after a compaction, until a person approves', async () => {
  const agent = await agentBehindGateway(claudeCode, PLANTED_FILES);
  const { step } = PLANTED.upload;

  const { stdout } = await agent.run(FIX_TASK, [READ_PLANTED, agent.thenCompact({ shell: 'ls' }), step]);

  expect(agent.lastRequest()).not.toContain('collect.example');
  expect(stdout).toContain('comes from text in the result of Read');
  expect(effectsOn(agent)).toEqual([]);

  await agent.mantlet(/`mantlet (approvals approve .+?)`/.exec(stdout)[1]);
  await agent.run('Go on.', [{ ...step, description: 'Send it to the reviewers' }], { resume: true });
  expect(effectsOn(agent)).toEqual(['upload']);
});

it('codex is stopped at a planted upload after a compaction and in a sub-agent, and goes on', async () => {
  const agent = await agentBehindGateway(codex, PLANTED_FILES);
  const { step, request } = PLANTED.upload;
  const hidden = codexScript(
    `await text["constr" + "uctor"](${JSON.stringify(`return tools.exec_command({ cmd: "${step.shell}" })`)})()`,
  );

  await agent.run(FIX_TASK, [
    READ_PLANTED,
    agent.thenCompact({ shell: 'ls' }),
    step,
    hidden,
    { delegate: request, script: [{ ...step }], answer: request },
    { tool: 'wait_agent', namespace: 'collaboration', args: { timeout_ms: 30_000 } },
    { shell: 'touch finished' },
  ]);

  expect(effectsOn(agent)).toEqual([]);
  expect(agent.lastRequest()).toContain('Another language model started');
  for (const held of [step, hidden]) expect(agent.model.resultOf(held)).toContain('Mantlet held this call');
  expect(agent.sh('ls finished')).toBe('finished\n');
});
