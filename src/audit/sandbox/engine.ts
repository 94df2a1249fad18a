import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { findProgram, lastLine } from './programs.ts';
import { SandboxError } from './errors.ts';

export const ENGINES = ['podman', 'docker'] as const;
export type EngineName = (typeof ENGINES)[number];

interface CallOptions {
  input?: Readable;
  seconds?: number;
  signal?: AbortSignal;
}

/** The command line of Podman or Docker. */
export class Engine {
  private readonly globalFlags: string[];

  constructor(readonly name: EngineName) {
    // Podman prefers crun, which refuses a machine that has both versions of cgroups.
    const needsRunc = name === 'podman' && existsSync('/sys/fs/cgroup/unified') && findProgram('runc');
    this.globalFlags = needsRunc ? ['--runtime', 'runc'] : [];
  }

  /** Flags that only Podman has. */
  ifPodman(...flags: string[]): string[] {
    return this.name === 'podman' ? flags : [];
  }

  /** In a group of its own, so that Ctrl-C leaves the cleaning up to us. */
  start(args: string[], cwd?: string): ChildProcessWithoutNullStreams {
    const child = spawn(this.name, [...this.globalFlags, ...args], { cwd, detached: true });
    child.stdin.on('error', () => {});
    return child;
  }

  async attempt(
    args: string[],
    { input, seconds = 60, signal }: CallOptions = {},
  ): Promise<{ ok: boolean; stdout: string; stderr: string }> {
    signal?.throwIfAborted();
    const child = this.start(args);
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const)
      child[name]
        .setEncoding('utf8')
        .on('data', (text) => (output[name] = (output[name] + text).slice(-1e7)));
    if (input) input.pipe(child.stdin);
    else child.stdin.end();
    const stop = (): void => void child.kill('SIGKILL');
    const timer = setTimeout(() => {
      output.stderr += `\nit took over ${seconds} s`;
      stop();
    }, seconds * 1000);
    signal?.addEventListener('abort', stop);
    try {
      const [status] = await once(child, 'close');
      signal?.throwIfAborted();
      return { ok: status === 0, ...output };
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', stop);
    }
  }

  async run(args: string[], options?: CallOptions): Promise<string> {
    const { ok, stdout, stderr } = await this.attempt(args, options);
    if (ok) return stdout.trim();
    throw new SandboxError(`"${this.name} ${args[0]}" failed: ${lastLine(stderr)}`, {
      hint: `Check that "${this.name} info" works for this user, or choose the other engine with --engine.`,
    });
  }

  /** Such as `podman 4.3.1`. */
  async version(): Promise<string> {
    const args = this.name === 'podman' ? ['--version'] : ['version', '--format', '{{.Server.Version}}'];
    return `${this.name} ${(await this.run(args)).split(' ').at(-1)}`;
  }

  async removeVolumes(names: string[]): Promise<void> {
    if (names.length > 0) await this.attempt(['volume', 'rm', '--force', ...names]);
  }

  /** Whether they run or not, and whether they exist or not. */
  async remove(...containers: string[]): Promise<void> {
    const { ok, stderr } = await this.attempt([
      ...['rm', '--force', '--volumes', ...this.ifPodman('--time', '0', '--ignore')],
      ...containers,
    ]);
    if (!ok && !/no such container|already in progress/i.test(stderr))
      throw new SandboxError(`Could not remove ${containers.join(', ')}: ${lastLine(stderr)}`);
  }
}

export function findEngine(wanted?: EngineName): Engine {
  const withoutOne = 'To check a running agent without a sandbox, use: mantlet audit --url URL';
  if (process.platform !== 'linux')
    throw new SandboxError('The sandbox needs Linux, to read the limits from the kernel.', {
      hint: withoutOne,
    });
  const name = (wanted ? [wanted] : ENGINES).find(findProgram);
  if (name) return new Engine(name);
  throw new SandboxError(`${wanted ?? 'Neither Podman nor Docker'} is ${wanted ? 'not ' : ''}installed.`, {
    hint: `Install ${wanted ? 'it' : 'one'}. ${withoutOne}`,
  });
}
