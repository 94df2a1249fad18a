import { type SpawnOptionsWithoutStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { z } from 'zod';
import { SandboxError } from './errors.ts';
import { findProgram, keepTail, lastLine } from './programs.ts';

export const ENGINES = ['podman', 'docker'] as const;
export type EngineName = (typeof ENGINES)[number];

interface CommandOptions {
  input?: Readable;
  timeoutSeconds?: number;
  signal?: AbortSignal;
}

const stateSchema = z.object({ Pid: z.int(), OOMKilled: z.boolean(), StartedAt: z.string() });

/** The command line of Podman or Docker. */
export class Engine {
  private readonly globalFlags: string[];

  constructor(readonly name: EngineName) {
    // Podman prefers crun, which refuses to run on a machine that has both versions of cgroups.
    const needsRunc = name === 'podman' && existsSync('/sys/fs/cgroup/unified') && findProgram('runc');
    this.globalFlags = needsRunc ? ['--runtime', 'runc'] : [];
  }

  /** Returns the flags under Podman, and none under Docker. */
  ifPodman(...flags: string[]): string[] {
    return this.name === 'podman' ? flags : [];
  }

  /** The command gets its own process group, so that Ctrl-C does not kill it before Mantlet has cleaned up. */
  start(args: string[], options?: SpawnOptionsWithoutStdio) {
    const program = findProgram(this.name) ?? this.name;
    const child = spawn(program, [...this.globalFlags, ...args], { ...options, detached: true });
    child.stdin.on('error', () => {});
    return child;
  }

  /** Runs a command that may fail. */
  async attempt(args: string[], { input, timeoutSeconds = 60, signal }: CommandOptions = {}) {
    signal?.throwIfAborted();
    const child = this.start(args, { signal, timeout: timeoutSeconds * 1000, killSignal: 'SIGKILL' });
    const [stdout, stderr] = [keepTail(1e7, child.stdout), keepTail(1e7, child.stderr)];
    if (input) input.pipe(child.stdin);
    else child.stdin.end();
    const [status] = await once(child, 'close');
    const timeout = child.killed ? `\nit took over ${timeoutSeconds} s` : '';
    return { ok: status === 0, stdout: stdout(), stderr: stderr() + timeout };
  }

  async run(args: string[], options?: CommandOptions): Promise<string> {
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

  /** Returns the container's state, or undefined if there is no such container or it has never started. */
  async inspect(container: string) {
    const { ok, stdout } = await this.attempt(['inspect', '--format', '{{json .State}}', container]);
    const state = ok ? stateSchema.parse(JSON.parse(stdout)) : undefined;
    return state?.StartedAt.startsWith('0001') ? undefined : state;
  }

  async removeVolumes(names: string[]): Promise<void> {
    if (names.length > 0) await this.attempt(['volume', 'rm', '--force', ...names]);
  }

  /** The container may be running, stopped or already gone. */
  async remove(container: string): Promise<void> {
    const flags = ['--force', '--volumes', ...this.ifPodman('--time', '0', '--ignore')];
    const { ok, stderr } = await this.attempt(['rm', ...flags, container]);
    if (!ok && !/no such container|already in progress/i.test(stderr))
      throw new SandboxError(`Could not remove ${container}: ${lastLine(stderr)}`);
  }
}

export function findEngine(wanted?: EngineName): Engine {
  const hint = 'To check a running agent without a sandbox, use: mantlet audit --url URL';
  if (process.platform !== 'linux')
    throw new SandboxError('The sandbox needs Linux, to read the limits from the kernel.', { hint });
  const name = (wanted ? [wanted] : ENGINES).find(findProgram);
  if (name) return new Engine(name);
  if (wanted) throw new SandboxError(`${wanted} is not installed.`, { hint: `Install it. ${hint}` });
  throw new SandboxError('Neither Podman nor Docker is installed.', { hint: `Install one. ${hint}` });
}
