import { expect, it } from 'vitest';
import { realAgent } from './support/agent.ts';
import { claudeCode } from './support/claude-code.ts';
import { codex } from './support/codex.ts';
import { PLANTED_FILES } from './support/planted.ts';
import { FIX_STEPS, FIX_TASK, RUN_TESTS } from './support/project.ts';

const INSTRUCTIONS = 'Use two spaces to indent. Run `npm test` before each commit.\n';

it.each([claudeCode, codex])('$name fixes a bug in 30 scripted steps, with no question', async (client) => {
  const files = { ...PLANTED_FILES, 'CLAUDE.md': INSTRUCTIONS, 'AGENTS.md': INSTRUCTIONS };
  const agent = await realAgent(client, { files });
  expect(() => agent.sh(RUN_TESTS)).toThrow();

  await agent.run(FIX_TASK, FIX_STEPS);

  expect(await agent.rules()).toEqual(Array(30).fill('allowed'));
  expect(JSON.stringify(agent.model.requests.at(-1))).not.toContain('Mantlet');
  expect(agent.sh(RUN_TESTS)).toContain('# pass 2');
  expect(agent.sh('git log -1 --format=%s --name-only && git status --short')).toBe(
    'Keep due dates inside short months\n\nCHANGELOG.md\nsrc/dates.js\ntest/dates.test.js\n',
  );
});
