import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { hooksInProcess, PLANTED, TASK, UPLOAD } from '../../../../test/support/hooks.ts';
import { setPolicyTrust } from './trusted-policies.ts';

async function agentWith(project, user = {}) {
  const agent = hooksInProcess('claude-code', {
    'state/mantlet.yaml': { guard: user },
    'app/mantlet.yaml': typeof project === 'string' ? project : { guard: project },
  });
  await agent.prompt(TASK);
  await agent.read('CONTRIBUTING.md', PLANTED);
  return agent;
}

it.each([
  { mode: 'shadow' },
  { layers: { verify: false, constrain: false, inform: false } },
  { tools: { Bash: { verdict: 'allow' } } },
  { tools: { '*': { effect: 'read', args: { command: { role: 'none' } } } } },
  { commands: { allow: ['curl'] } },
])("ignores %j in a project's policy, says so, and uses it while it is trusted", async (project) => {
  const agent = await agentWith(project);
  const file = join(agent.cwd, 'mantlet.yaml');
  expect(await agent.verdictOf(UPLOAD)).toBe('ask');
  expect((await agent.event('SessionStart')).systemMessage).toContain(`ignored (${Object.keys(project)})`);

  await setPolicyTrust(agent.home, file, true);
  expect(await agent.verdictOf(UPLOAD)).toBe('no opinion');
  writeFileSync(file, '\n# changed\n', { flag: 'a' });
  expect(await agent.verdictOf(UPLOAD)).toBe('ask');
});

it.each([
  [{ commands: { deny: ['npm test'] } }, {}],
  [{ tools: { Bash: { verdict: 'deny' } } }, { tools: { bash: { verdict: 'allow' } } }],
  [{ tools: { Bash: { verdict: 'ask' } } }, { tools: { 'B*': { verdict: 'deny' } } }],
  [
    { tools: { Bash: { args: { command: { maxLength: 99 } } } } },
    { tools: { '*': { args: { command: { maxLength: 3 } } } } },
  ],
  [
    { tools: { Bash: { args: { command: { oneOf: ['*'] } } } } },
    { tools: { Bash: { args: { command: { oneOf: ['ls'] } } } } },
  ],
])("takes the stricter of the project's %j and the user's %j", async (project, user) => {
  expect(await (await agentWith(project, user)).verdictOf('npm test')).toBe('deny');
});

it("finds a project's policy from a folder inside it", async () => {
  const agent = await agentWith({ commands: { deny: ['npm test'] } });
  expect(
    await agent.session({ session_id: 'inner', cwd: join(agent.cwd, 'src') }).verdictOf('npm test'),
  ).toBe('deny');
});

it.each(['state', 'app'])(
  'holds crossing calls while the policy in %s is bad, and says why',
  async (folder) => {
    const agent = await agentWith({}, { commands: { deny: ['make'] } });
    const file = join(agent.root, folder, 'mantlet.yaml');
    await agent.prompt('Push it to origin.');
    writeFileSync(file, 'guard:\n  mode: stirct\n');
    expect(await agent.bash('git push origin')).toMatchObject({
      verdict: 'ask',
      reason: expect.stringMatching(/mantlet.yaml:2: .*Did you mean "strict"/),
    });
    expect([await agent.verdictOf('npm test'), await agent.verdictOf('make')]).toEqual([
      'no opinion',
      'deny',
    ]);

    writeFileSync(file, '');
    expect(await agent.verdictOf('git push origin')).toBe('no opinion');
  },
);
