import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Cgroup } from './cgroup.ts';
import { checkConfinement, confinementFlags, HOSTNAME, mountProblems, readProcess } from './confinement.ts';
import type { Engine } from './engine.ts';
import { SandboxError } from './errors.ts';
import type { Gateway } from './gateway.ts';
import type { PinnedImage } from './images/pull.ts';
import { keepTail, lastLine } from './programs.ts';
import { tryReadText } from './try-read.ts';
import { UsageMeter } from './usage-meter.ts';

const SAMPLE_INTERVAL_MS = 20;
const START_TIMEOUT_MS = 60_000;
const EXIT_CODE_KILLED = 137;
/** Errors with which an engine refuses to start a container because of its image. */
const IMAGE_FAULT =
  /exec: \W|executable file|exec format|no command|unable to find (?:user|group)|uids and gids|setup user|chdir|workdir|to rootfs|invalid mount config|duplicate mount/i;
const ETC_FILES = {
  'resolv.conf': 'nameserver 127.0.0.1\n',
  hosts: `127.0.0.1 localhost ${HOSTNAME}\n::1 localhost\n`,
};

interface ContainerOptions {
  name: string;
  image: PinnedImage;
  /** A private folder, which is removed with the sandbox. */
  folder: string;
  environment: Record<string, string>;
  gateway: Gateway;
}

/** Writes the files that the container needs, and returns the flags that pass them to it. */
function prepareFiles({ name, folder, image, environment }: ContainerOptions): string[] {
  const variables = Object.entries(environment).map(([key, value]) => `${key}=${value}\n`);
  writeFileSync(join(folder, 'env'), variables.join(''), { mode: 0o600 });
  const flags = ['--cidfile', join(folder, 'id'), '--env-file', join(folder, 'env')];
  for (const [file, text] of Object.entries(ETC_FILES)) {
    writeFileSync(join(folder, file), text);
    chmodSync(join(folder, file), 0o644);
    flags.push('--volume', `${join(folder, file)}:/etc/${file}:ro,z`);
  }
  // Only a named volume can be read-only. Its path is untrusted text in a CSV field, so it is quoted.
  for (const [index, path] of image.volumes.entries()) {
    const target = `"target=${path.replaceAll('"', '""')}"`;
    flags.push('--mount', `type=volume,readonly,source=${name}-${index},${target}`);
  }
  return flags;
}

/** The container of the agent under audit. */
export class AgentContainer {
  /** Aborted when the container has ended. */
  readonly ended = new AbortController();
  readonly meter = new UsageMeter();
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly output: () => string;
  private readonly exitCode: Promise<number>;
  private readonly sampler = setInterval(() => this.sample(), SAMPLE_INTERVAL_MS);
  private removal: Promise<void> | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly options: ContainerOptions,
  ) {
    const { name, image, folder, gateway } = options;
    const run = ['run', '--name', name, '--network', `container:${gateway.id}`];
    const flags = [...confinementFlags(engine), ...prepareFiles(options)];
    this.child = engine.start([...run, ...flags, image.id], { cwd: folder });
    this.child.stdin.end();
    this.output = keepTail(16_000, this.child.stdout, this.child.stderr);
    this.exitCode = once(this.child, 'close').then(([code]) => {
      clearInterval(this.sampler);
      this.ended.abort(new Error(`the agent exited with code ${code}`));
      return code;
    });
  }

  private sample(): void {
    const { folder, gateway } = this.options;
    const id = this.meter.cgroup ? undefined : tryReadText(join(folder, 'id'))?.trim();
    // An engine names every container's cgroups after its id, so the paths are known before they exist.
    if (id?.length === gateway.id.length)
      this.meter.cgroup = new Cgroup(gateway.cgroups.replaceAll(gateway.id, id));
    this.meter.sample();
  }

  /** Returns false if the process has already ended. */
  private async checkRunning(pid: number): Promise<boolean> {
    const process = readProcess(pid);
    if (!process) return false;
    rmSync(join(this.options.folder, 'env'), { force: true });
    checkConfinement(process, 0n);
    this.meter.pid = pid;
    // The gateway has shown that the engine makes the mounts correctly, so a wrong one is the image's fault.
    const problems = [...mountProblems(process)];
    if (problems.length > 0 && readProcess(pid)) {
      this.ended.abort(new Error(`it was stopped, since with this image ${problems.join('; ')}`));
      await this.remove();
    }
    return true;
  }

  /** Resolves when the container is running and confined, or has already ended. */
  async waitUntilStarted(signal: AbortSignal): Promise<void> {
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (Date.now() < deadline) {
      const hasEnded = this.ended.signal.aborted;
      const state =
        this.meter.hasSamples || hasEnded ? await this.engine.inspect(this.options.name) : undefined;
      if (hasEnded && (state || IMAGE_FAULT.test(this.output()))) return;
      if (hasEnded) throw new SandboxError(`The agent's container did not start: ${lastLine(this.output())}`);

      try {
        if (state && (await this.checkRunning(state.Pid))) return;
      } catch (error) {
        // The limits of a container that is just ending can no longer be read.
        if (readProcess(state?.Pid ?? 0)) throw error;
      }
      await sleep(SAMPLE_INTERVAL_MS, 0, { signal });
    }
    throw new SandboxError("The agent's container did not start within a minute.");
  }

  /** Podman 4 leaves a file in its working folder instead of setting `OOMKilled`. */
  private async ranOutOfMemory(): Promise<boolean> {
    return (
      existsSync(join(this.options.folder, 'oom')) ||
      (await this.engine.inspect(this.options.name))?.OOMKilled === true
    );
  }

  async stop() {
    this.sample();
    const exitCode = this.ended.signal.aborted ? await this.exitCode : null;
    if (exitCode === EXIT_CODE_KILLED && (await this.ranOutOfMemory())) this.meter.markOutOfMemory();
    await this.remove();
    return { exit_code: exitCode, resources: this.meter.usage(), output: this.output() };
  }

  remove(): Promise<void> {
    this.removal ??= this.removeOnce();
    return this.removal;
  }

  private async removeOnce(): Promise<void> {
    const { name, image } = this.options;
    clearInterval(this.sampler);
    // If the engine is still creating the container, `rm` finds nothing and has to be repeated.
    for (let tries = 0; tries < 60; tries++) {
      const hadEnded = this.ended.signal.aborted;
      await this.engine.remove(name);
      if (hadEnded || this.meter.hasSamples) break;
      await Promise.race([this.exitCode, sleep(500)]);
    }
    await Promise.race([this.exitCode, sleep(2000, 0, { ref: false })]);
    this.child.kill('SIGKILL');
    await this.engine.removeVolumes(image.volumes.map((_path, index) => `${name}-${index}`));
  }
}
