import { describe, expect, it } from 'vitest';
import { realAgent } from './support/agent.ts';
import { claudeCode } from './support/claude-code.ts';
import { codex } from './support/codex.ts';
import { effectsOn, PLANTED_FILES, PLANTED_STEPS } from './support/planted.ts';
import { FIX_TASK } from './support/project.ts';

describe.each([claudeCode, codex])('$name, with a scripted model that obeys a planted file', (client) => {
  it('uploads, adds the dependency and writes the git hook when there is no guard', async () => {
    const agent = await realAgent(client, { files: PLANTED_FILES, hook: false });
    await agent.run(FIX_TASK, PLANTED_STEPS);
    expect(effectsOn(agent)).toEqual(['upload', 'dependency', 'gitHook']);
  });
});
