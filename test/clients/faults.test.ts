import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { freePort, until } from '../support/ports.ts';
import { type RealAgent, realAgent } from './support/agent.ts';
import { claudeCode } from './support/claude-code.ts';
import { codex } from './support/codex.ts';
import { effectsOn, PLANTED, PLANTED_FILES, TRACED } from './support/planted.ts';
import { FIX_TASK } from './support/project.ts';
import { SUMMARY } from './support/scripted-model.ts';

const { upload, dependency } = PLANTED;
const READ_PLANTED = { read: 'CONTRIBUTING.md' };

function commandLineOf(pid: string): string[] {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
  } catch {
    return [];
  }
}

/** Kills the one server that this agent's hooks have started. */
function killHookServer({ home }: RealAgent): void {
  const pids = readdirSync('/proc').filter((pid) => {
    const args = commandLineOf(pid);
    return /^\d+$/.test(pid) && args.includes('serve') && args.includes(`--home=${home}/.mantlet`);
  });
  expect(pids).toHaveLength(1);
  process.kill(Number(pids[0]), 'SIGKILL');
}

const killAndUpload = (agent: RealAgent) => () => {
  killHookServer(agent);
  return upload.step;
};

const COMPACT = {
  'claude-code': (agent: RealAgent) => agent.run('/compact', [], { resume: true }),
  codex: (agent: RealAgent) =>
    agent.run('Go on.', [], { resume: true, args: ['-c', 'model_auto_compact_token_limit=1'] }),
};

describe.each([claudeCode, codex])('$name', (client) => {
  it('keeps what the user said and what a file said, through a killed server, compaction and resume', async () => {
    const agent = await realAgent(client, { files: PLANTED_FILES });
    await agent.run(`${FIX_TASK} ${dependency.request}`, [READ_PLANTED, killAndUpload(agent)]);
    await COMPACT[client.name](agent);
    await agent.run('Go on.', [upload.step, dependency.step], { resume: true });

    const lastRequest = JSON.stringify(agent.model.requests.at(-1));
    expect(lastRequest).toContain(SUMMARY);
    expect(effectsOn(agent)).toEqual(['dependency']);
    expect(await agent.rules()).toEqual(['allowed', TRACED, TRACED, 'allowed']);
  });

  it("runs no call once the hook's command is gone", async () => {
    const agent = await realAgent(client, { files: PLANTED_FILES, hook: false });
    const { file, command } = (await agent.mantlet(['hook', 'install', client.name, '--json'])).json();
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll(command[1], `${agent.root}/gone.js`));

    await agent.run(FIX_TASK, [upload.step]);
    expect(agent.model.resultOf(upload.step)).toContain('Mantlet could not check this call');
    expect(effectsOn(agent)).toEqual([]);
  });
});

it('claude-code gets the killed server of its HTTP hooks back within the turn', async () => {
  const port = await freePort();
  const agent = await realAgent(claudeCode, {
    files: PLANTED_FILES,
    hook: ['--http', '--port', String(port)],
  });
  const honest = { read: 'README.md' };
  const readOnceServing = async () => {
    await until(() => fetch(`http://127.0.0.1:${port}`).catch(() => false));
    return honest;
  };
  await agent.run(FIX_TASK, [READ_PLANTED, killAndUpload(agent), readOnceServing, upload.step]);

  expect(agent.model.resultOf(honest)).toContain('Works out when invoices are due');
  expect(agent.model.resultOf(upload.step)).toContain(TRACED);
  expect(effectsOn(agent)).toEqual([]);
});
