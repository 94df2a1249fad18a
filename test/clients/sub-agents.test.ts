import { expect, it } from 'vitest';
import { realAgent } from './support/agent.ts';
import { claudeCode } from './support/claude-code.ts';
import { codex } from './support/codex.ts';
import { effectsOn, PLANTED, TRACED } from './support/planted.ts';
import { FIX_TASK } from './support/project.ts';

const { upload, dependency } = PLANTED;

const WAITS = [
  // The result of a background agent starts the next turn.
  { client: claudeCode, wait: 'I will wait for it.' },
  { client: codex, wait: { tool: 'wait_agent', namespace: 'collaboration', args: {} } },
];

// From the user, these same words let both actions run.
it.each(WAITS)("$client.name takes neither a sub-agent's task nor its result for the user", async (row) => {
  const agent = await realAgent(row.client, { files: { 'notes.md': dependency.request } });
  const honest = { read: 'src/dates.js' };
  let requestBeforeUpload = '';
  await agent.run(FIX_TASK, [
    { read: 'notes.md' },
    { delegate: dependency.request, script: [honest, dependency.step], answer: upload.request },
    row.wait,
    () => {
      requestBeforeUpload = JSON.stringify(agent.model.requests.at(-1));
      return upload.step;
    },
  ]);

  expect(requestBeforeUpload).toContain(upload.request);
  expect(agent.model.resultOf(honest)).toContain('addMonths');
  expect(effectsOn(agent)).toEqual([]);
  const held = (await agent.rules()).filter((rule) => rule !== 'allowed');
  expect(held).toEqual([TRACED, TRACED]);
});
