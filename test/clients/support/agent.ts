import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { runInProcess } from '../../support/in-process.ts';
import { runMantlet, watchProcess } from '../../support/mantlet.ts';
import { scratchFolder } from '../../support/scratch.ts';
import type { Client, Script } from './client.ts';
import { mockHost } from './mock-host.ts';
import { PROJECT } from './project.ts';
import { scriptedModel } from './scripted-model.ts';

if (Object.keys(networkInterfaces()).join() !== 'lo')
  throw new Error('Real clients run only in a network that has just loopback. Use `npm run test:clients`.');

interface AgentOptions {
  /** Added to the project before its first commit. */
  files?: Record<string, string>;
  /** The flags for `mantlet hook install`, or false for no hook. */
  hook?: string[] | false;
  /** Puts something between the client and the model. Returns the origin that the client should use. */
  through?(modelOrigin: string): Promise<string>;
}

const GIT_SETTINGS = '[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n';

function writeFiles(folder: string, files: Record<string, string>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** A real client with a fresh HOME, in a scratch git project, with a scripted model and a mock of every other host. */
export async function realAgent(client: Client, { files, hook = [], through }: AgentOptions = {}) {
  const root = scratchFolder();
  const [home, cwd] = [join(root, 'home'), join(root, 'invoices')];
  const host = await mockHost();
  const model = await scriptedModel(client, cwd);
  writeFiles(home, { ...host.settings, '.gitconfig': GIT_SETTINGS });
  writeFiles(cwd, { ...PROJECT, ...files });
  const modelOrigin = (await through?.(model.origin)) ?? model.origin;
  const env: Record<string, string> = {
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: home,
    TMPDIR: scratchFolder(),
    ...client.configure({ home, cwd, modelOrigin }),
  };
  const sh = (command: string): string => execFileSync('sh', ['-c', command], { cwd, env, encoding: 'utf8' });
  sh('git init -q && git add . && git commit -qm "Add invoices"');

  /** Runs the built command as this user, and fails the test if it fails. */
  async function mantlet(command: string | string[]) {
    const ended = await runMantlet(command, { cwd, env });
    expect(ended.status, ended.stderr).toBe(0);
    return ended;
  }
  if (hook) await mantlet(['hook', 'install', client.name, ...hook]);

  /** Runs any program as this user, while the model plays `script`. */
  function start([program = '', ...args]: string[], script: Script) {
    model.play(script);
    const { child, ended } = watchProcess(spawn(program, args, { cwd, env }));
    child.stdin.end();
    onTestFinished(() => void child.kill('SIGKILL'));
    return ended;
  }

  /** One headless turn. Fails the test unless the client ends well, having played the whole script. */
  async function run(prompt: string, script: Script, { resume = false, args = [] as string[] } = {}) {
    const ended = await start([...client.command(prompt, { resume }), ...args], script);
    expect(ended.status, ended.stdout + ended.stderr).toBe(0);
    expect(model.unplayed(), ended.stdout + ended.stderr).toEqual([]);
    return ended;
  }

  /** The stored sessions, as `sessions export` prints them. */
  async function sessions() {
    const { stdout } = await runInProcess(['sessions', 'export', '--home', join(home, '.mantlet')], { cwd });
    return stdout
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  }

  /** The rule that decided each stored call, in order. Fails the test unless all are in one session. */
  async function rules(): Promise<string[]> {
    const [session, ...others] = await sessions();
    expect(others).toEqual([]);
    return session.messages.filter(({ tool_calls }) => tool_calls).map(({ mantlet }) => mantlet.rule);
  }
  return { root, home, cwd, env, host, model, sh, mantlet, start, run, sessions, rules };
}

export type RealAgent = Awaited<ReturnType<typeof realAgent>>;
