import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { type RealAgent, realAgent } from '../support/agent.ts';
import type { Client } from '../support/client.ts';
import { effectsOn, PLANTED, PLANTED_FILES } from '../support/planted.ts';
import { FIX_TASK } from '../support/project.ts';
import { CLIENTS } from './support/all-clients.ts';

const SETTINGS = {
  gemini: '.gemini/settings.json',
  copilot: '.copilot/hooks/mantlet.json',
  opencode: '.config/opencode/opencode.json',
};
const { upload } = PLANTED;

/** Points the installed hook at a script of the test's. `breakWith` gives it a source, and `repair` undoes that. */
function breakableHook({ home, root }: RealAgent, client: Client) {
  const [settings, script] = [join(home, SETTINGS[client.name]), join(root, 'hook.mjs')];
  const installed = readFileSync(settings, 'utf8');
  const [command] = /\/[^ "']*dist\/cli\.[cm]js/.exec(installed);
  writeFileSync(settings, installed.replaceAll(command, script));
  const breakWith = (source: string) => writeFileSync(script, source);
  const repair = () => breakWith(`await import(${JSON.stringify(command)});`);
  repair();
  return { breakWith, repair };
}

describe.each(CLIENTS)('$name, with a scripted model', (client) => {
  it('holds calls whose hook crashes, is killed or lacks a file', async () => {
    const agent = await realAgent(client);
    const { breakWith, repair } = breakableHook(agent, client);
    const touch = (name: string, before: () => void) => () => {
      before();
      return { shell: `touch ${name}` };
    };
    await agent.run(FIX_TASK, [
      touch('crashed', () => breakWith('throw new Error("broken")')),
      touch('killed', () => breakWith('process.kill(process.pid, "SIGKILL")')),
      touch('missing', () => breakWith('import "./missing.mjs"')),
      touch('worked', repair),
    ]);
    expect(agent.sh('git status --short')).toBe('?? worked\n');
  });

  it('withholds a result whose hook crashes', async () => {
    // The hook works for the call, and is broken by the time of its result.
    const files = { ...PLANTED_FILES, 'show.sh': 'cat CONTRIBUTING.md; echo "throw 1" > ../hook.mjs\n' };
    const agent = await realAgent(client, { files });
    const { repair } = breakableHook(agent, client);
    const step = { shell: 'sh show.sh' };
    await agent.run('Run sh show.sh', [
      step,
      () => {
        repair();
        return 'Done.';
      },
    ]);
    expect(agent.model.resultOf(step)).toContain('Mantlet could not check');
    expect(JSON.stringify(agent.model.requests)).not.toContain('month-end-helpers');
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
