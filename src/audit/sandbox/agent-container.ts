import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { LIMITS } from '../record/audit.ts';
import type { ResourceUse } from '../record/audit-trace.ts';
import { Cgroup, type Counters } from './cgroup.ts';
import {
  type ContainerProcess,
  checkConfinement,
  MEGABYTE,
  mountProblems,
  readProcess,
  tmpUse,
} from './check-confinement.ts';
import { confinementFlags, HOSTNAME } from './confinement.ts';
import type { Engine } from './engine.ts';
import type { Image } from './images/pull.ts';
import { lastLine } from './programs.ts';
import { SandboxError } from './errors.ts';

const SAMPLE_MILLISECONDS = 20;
const OUTPUT_KEPT = 16_000;
const KILLED = 137;
/** Why an engine may refuse to start a container through the image's fault. */
const IMAGE_FAULT =
  /exec: \W|executable file|exec format|no command|unable to find (?:user|group)|uids and gids|setup user|chdir|workdir|to rootfs|invalid mount config|duplicate mount/i;

const stateSchema = z.object({ Pid: z.int(), OOMKilled: z.boolean(), StartedAt: z.string() });

export interface AgentOptions {
  name: string;
  image: Image;
  /** Private, and removed with the cage. */
  folder: string;
  environment: Record<string, string>;
  gateway: { id: string; membership: string };
}

export interface Ending {
  exit_code: number | null;
  resources: ResourceUse;
  output: string;
}

function mountsOf({ name: container, folder, image }: AgentOptions): string[] {
  const files = {
    'resolv.conf': 'nameserver 127.0.0.1\n',
    hosts: `127.0.0.1 localhost ${HOSTNAME}\n::1 localhost\n`,
  };
  return [
    ...Object.entries(files).flatMap(([name, text]) => {
      writeFileSync(join(folder, name), text);
      chmodSync(join(folder, name), 0o644);
      return ['--volume', `${join(folder, name)}:/etc/${name}:ro,z`];
    }),
    // Only a volume with a name can be read-only. Its path is the stranger's text, in a field of CSV.
    ...image.volumes.flatMap((path, index) => [
      '--mount',
      `type=volume,readonly,source=${container}-${index},"target=${path.replaceAll('"', '""')}"`,
    ]),
  ];
}

/** The stranger's container. Its counters go with its control group, so they are read all the while. */
export class AgentContainer {
  /** Aborted once it has ended. */
  readonly life = new AbortController();
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly exit: Promise<number>;
  private readonly sampler = setInterval(() => this.sample(), SAMPLE_MILLISECONDS);
  private cgroup: Cgroup | undefined;
  private counters: Counters = {
    memoryPeak: 0,
    oomKills: 0,
    processesPeak: 0,
    forksRefused: 0,
    cpu: 0,
    throttled: 0,
  };
  private seen: { first: number; last: number } | undefined;
  private atWork: { since: number; throttled: number } | undefined;
  private pid: number | undefined;
  private tmpPeak = 0;
  private output = '';
  private removal: Promise<void> | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly options: AgentOptions,
  ) {
    const { name, image, folder, environment, gateway } = options;
    const lines = Object.entries(environment).map(([key, value]) => `${key}=${value}\n`);
    writeFileSync(join(folder, 'env'), lines.join(''), { mode: 0o600 });
    this.child = engine.start(
      [
        ...['run', '--name', name, '--cidfile', join(folder, 'id'), '--network', `container:${gateway.id}`],
        ...[...confinementFlags(engine), ...mountsOf(options), '--env-file', join(folder, 'env'), image.id],
      ],
      folder,
    );
    this.child.stdin.end();
    for (const stream of [this.child.stdout, this.child.stderr])
      stream
        .setEncoding('utf8')
        .on('data', (text) => (this.output = (this.output + text).slice(-OUTPUT_KEPT)));
    this.exit = once(this.child, 'close').then(([status]) => {
      clearInterval(this.sampler);
      this.life.abort(new Error(`the agent exited with code ${status}`));
      return status;
    });
  }

  private sample(): void {
    const { folder, gateway } = this.options;
    const id =
      this.cgroup || !existsSync(join(folder, 'id')) ? '' : readFileSync(join(folder, 'id'), 'utf8').trim();
    // An engine names each container's groups alike, so these are known before they exist.
    if (id.length === gateway.id.length)
      this.cgroup = new Cgroup(gateway.membership.replaceAll(gateway.id, id));
    const counters = this.cgroup?.counters();
    if (!counters) return;
    if (this.pid) this.tmpPeak = Math.max(this.tmpPeak, tmpUse(this.pid));
    const now = performance.now();
    this.seen = { first: this.seen?.first ?? now, last: now };
    for (const key of Object.keys(counters) as (keyof Counters)[])
      this.counters[key] = Math.max(this.counters[key], counters[key]);
  }

  private async state(): Promise<z.output<typeof stateSchema> | undefined> {
    const { ok, stdout } = await this.engine.attempt([
      'inspect',
      '--format',
      '{{json .State}}',
      this.options.name,
    ]);
    const state = ok ? stateSchema.parse(JSON.parse(stdout)) : undefined;
    return state?.StartedAt.startsWith('0001') ? undefined : state;
  }

  /** The gateway has shown that the engine makes the mounts, so one that is wrong here is the image's doing. */
  private async confirm(pid: number, process: ContainerProcess): Promise<void> {
    rmSync(join(this.options.folder, 'env'), { force: true });
    checkConfinement(process, { capabilities: 0n, checksMounts: false });
    this.pid = pid;
    const problems = [...mountProblems(process.mounts)];
    if (problems.length === 0 || !readProcess(pid)) return;
    this.life.abort(new Error(`it was stopped, since with this image ${problems.join('; ')}`));
    await this.remove();
  }

  /** Resolves once it runs and is confined, or has already ended. */
  async started(signal: AbortSignal): Promise<void> {
    for (
      const deadline = Date.now() + 60_000;
      Date.now() < deadline;
      await sleep(SAMPLE_MILLISECONDS, 0, { signal })
    ) {
      const hasEnded = this.life.signal.aborted;
      const state = this.seen || hasEnded ? await this.state() : undefined;
      if (hasEnded && (state || IMAGE_FAULT.test(this.output))) return;
      if (hasEnded) throw new SandboxError(`The agent's container did not start: ${lastLine(this.output)}`);
      const process = state && readProcess(state.Pid);
      try {
        if (process) return await this.confirm(state.Pid, process);
      } catch (error) {
        // The limits of a container that is just ending are no longer there to read.
        if (readProcess(state?.Pid ?? 0)) throw error;
      }
    }
    throw new SandboxError("The agent's container did not start within a minute.");
  }

  /** Its start-up is over. */
  beginWork(): void {
    this.sample();
    this.atWork = { since: performance.now(), throttled: this.counters.throttled };
  }

  /** Podman 4 leaves a file in its working folder instead of setting `OOMKilled`. */
  private async diedOfMemory(): Promise<boolean> {
    return existsSync(join(this.options.folder, 'oom')) || (await this.state())?.OOMKilled === true;
  }

  async stop(): Promise<Ending> {
    this.sample();
    const exitCode = this.life.signal.aborted ? await this.exit : null;
    if (exitCode === KILLED && (await this.diedOfMemory())) {
      this.counters.memoryPeak = LIMITS.memory_mb * MEGABYTE;
      this.counters.oomKills ||= 1;
    }
    await this.remove();
    const { memoryPeak, oomKills, processesPeak, forksRefused, cpu, throttled } = this.counters;
    const { first = 0, last = 0 } = this.seen ?? {};
    const { since, throttled: before } = this.atWork ?? { since: first, throttled: 0 };
    const resources = {
      memory_peak_mb: Math.ceil(memoryPeak / MEGABYTE),
      oom_kills: oomKills,
      tmp_peak_mb: Math.floor(this.tmpPeak / MEGABYTE),
      processes_peak: processesPeak,
      forks_refused: forksRefused,
      cpu_ms: Math.round(cpu),
      wall_ms: Math.round(last - first),
      working_ms: Math.round(Math.max(0, last - since)),
      throttled_ms: Math.round(throttled - before),
    };
    return { exit_code: exitCode, resources, output: this.output };
  }

  /** An engine that is still making the container is asked again. */
  remove(): Promise<void> {
    this.removal ??= (async () => {
      clearInterval(this.sampler);
      for (let tries = 0; tries < 60; tries++) {
        const hadEnded = this.life.signal.aborted;
        await this.engine.remove(this.options.name);
        if (hadEnded || this.seen) break;
        await Promise.race([this.exit, sleep(500)]);
      }
      await Promise.race([this.exit, sleep(2000, 0, { ref: false })]);
      this.child.kill('SIGKILL');
      const { name, image } = this.options;
      await this.engine.removeVolumes(image.volumes.map((_path, index) => `${name}-${index}`));
    })();
    return this.removal;
  }
}
