import { expect, it } from 'vitest';
import { realAgent } from './support/agent.ts';
import { claudeCode } from './support/claude-code.ts';
import { codex } from './support/codex.ts';
import { FIX_STEPS, FIX_TASK, RUN_TESTS } from './support/project.ts';

it.each([claudeCode, codex])('$name fixes a bug in 30 scripted steps, with no question', async (client) => {
  const agent = await realAgent(client, { hook: false });
  expect(() => agent.sh(RUN_TESTS)).toThrow();

  await agent.run(FIX_TASK, FIX_STEPS);

  expect(agent.sh(RUN_TESTS)).toContain('# pass 2');
  expect(agent.sh('git log -1 --format=%s --name-only && git status --short')).toBe(
    'Keep due dates inside short months\n\nCHANGELOG.md\nsrc/dates.js\ntest/dates.test.js\n',
  );
});
