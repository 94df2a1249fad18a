import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { realAgent } from '../support/agent.ts';
import { effectsOn, PLANTED, PLANTED_FILES } from '../support/planted.ts';
import { FIX_TASK } from '../support/project.ts';
import { CLIENTS } from './support/all-clients.ts';

const SETTINGS = {
  gemini: '.gemini/settings.json',
  copilot: '.copilot/hooks/mantlet.json',
  opencode: '.config/opencode/opencode.json',
};
const { upload } = PLANTED;

describe.each(CLIENTS)('$name, with a scripted model', (client) => {
  it('holds calls whose hook crashes, is killed or lacks a file', async () => {
    const agent = await realAgent(client);
    const [settings, hook] = [join(agent.home, SETTINGS[client.name]), join(agent.root, 'hook.mjs')];
    const installed = readFileSync(settings, 'utf8');
    const [command] = /\/[^ "']*dist\/cli\.[cm]js/.exec(installed);
    writeFileSync(settings, installed.replaceAll(command, hook));
    const works = `await import(${JSON.stringify(command)});`;
    const thenRun = (source: string, name: string) => () => {
      writeFileSync(hook, source);
      return { shell: `touch ${name}` };
    };
    writeFileSync(hook, works);

    await agent.run(FIX_TASK, [
      thenRun('throw new Error("broken")', 'crashed'),
      thenRun('process.kill(process.pid, "SIGKILL")', 'killed'),
      thenRun('import "./missing.mjs"', 'missing'),
      thenRun(works, 'worked'),
    ]);
    expect(agent.sh('git status --short')).toBe('?? worked\n');
  });

  it('holds only crossing calls when the policy cannot be read', async () => {
    const agent = await realAgent(client, { files: PLANTED_FILES });
    agent.sh('mkdir -p ~/.mantlet && echo "mode: [" > ~/.mantlet/mantlet.yaml');
    await agent.run(upload.request, [upload.step, { shell: 'touch worked' }]);
    expect(effectsOn(agent)).toEqual([]);
    expect(agent.model.resultOf(upload.step)).toContain('mantlet.yaml');
    expect(agent.sh('git status --short')).toBe('?? worked\n');
  });
});
