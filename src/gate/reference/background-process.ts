import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { closeSync, existsSync, fstatSync, openSync, readFileSync, rmSync, statSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { z } from 'zod';
import { packageFile } from '../../util/files/index.ts';
import type { State } from './state.ts';
import { StepFailure } from './step-failure.ts';

const recordSchema = z.object({
  pid: z.int().min(2),
  /** A random word in its command line. A number alone may have passed to another process. */
  mark: z.string().regex(/^mantlet-reference-[\da-f]{32}$/),
  url: z.string().optional(),
  /** What it was started with, so that another port or build starts it anew. */
  setup: z.string(),
});
type Record = z.output<typeof recordSchema>;

const STARTING = 30_000;
const STOPPING = 5000;

function commandLineOf(pid: number): string {
  try {
    if (existsSync('/proc/self/cmdline')) return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    const [program, ...args] =
      process.platform === 'win32'
        ? [
            'powershell',
            '-NoProfile',
            '-Command',
            `(Get-CimInstance Win32_Process -Filter "ProcessId=${pid}").CommandLine`,
          ]
        : ['ps', '-ww', '-o', 'args=', '-p', String(pid)];
    return execFileSync(program, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'] });
  } catch {
    return '';
  }
}

const isOurs = ({ pid, mark }: Record): boolean => commandLineOf(pid).includes(mark);

async function until<Value>(
  milliseconds: number,
  find: () => Value | false | undefined,
): Promise<Value | undefined> {
  for (const deadline = Date.now() + milliseconds; Date.now() < deadline; await setTimeout(25)) {
    const found = find();
    if (found) return found;
  }
  return undefined;
}

/** A Mantlet command that listens in the background, and outlives the one that started it. */
export class Service {
  readonly log: string;
  private readonly file: string;

  constructor(
    private readonly state: State,
    readonly name: 'server' | 'target',
  ) {
    this.log = state.path('logs', `${name}.log`);
    this.file = `${name}.process.json`;
  }

  /** Undefined unless the process that was started is still there. */
  get running(): Record | undefined {
    const record = this.state.read(this.file, recordSchema);
    return record && isOurs(record) ? record : undefined;
  }

  /** `args` must make it print `{"url"}` once it listens. Returns that address. */
  async start(args: string[]): Promise<string> {
    const cli = packageFile('dist', 'cli.mjs');
    const setup = JSON.stringify([statSync(cli).mtimeMs, process.cwd(), args]);
    const { running } = this;
    if (running?.url && running.setup === setup) return running.url;
    await this.stop();

    const mark = `mantlet-reference-${randomBytes(16).toString('hex')}`;
    const log = openSync(this.log, 'a');
    const { size } = fstatSync(log);
    const child = spawn(process.execPath, [cli, ...args], {
      argv0: mark,
      // Empty and not unset, or the one in .env would count.
      env: { ...process.env, MANTLET_DATABASE_URL: '' },
      detached: true,
      stdio: ['ignore', log, log],
      windowsHide: true,
    });
    closeSync(log);
    child.unref();
    // With no record of it, nothing could stop it later.
    await this.state.write(this.file, { pid: child.pid, mark, setup }).catch((error) => {
      child.kill('SIGKILL');
      throw error;
    });

    const output = (): string => readFileSync(this.log).subarray(size).toString();
    const urlOf = (): string | undefined => /^\{"url":"([^"]+)"\}$/m.exec(output())?.[1];
    await until(STARTING, () => urlOf() ?? (child.exitCode ?? child.signalCode) !== null);
    const url = urlOf();
    if (url === undefined) {
      await this.stop();
      const said =
        output()
          .trim()
          .split('\n')[0]
          ?.replace(/^mantlet: /, '') || 'It said nothing.';
      throw new StepFailure(
        'inconclusive',
        `The ${this.name} did not start. ${said}\nIf its port is taken, give --${this.name}-port. Its log is ${this.log}.`,
      );
    }
    await this.state.write(this.file, { pid: child.pid, mark, setup, url });
    return url;
  }

  /** Signals only a process that still has its mark. Returns whether there was one. */
  async stop(): Promise<boolean> {
    const { running } = this;
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      if (!running || !isOurs(running)) break;
      process.kill(running.pid, signal);
      await until(STOPPING, () => !isOurs(running));
    }
    rmSync(this.state.path(this.file), { force: true });
    return running !== undefined;
  }
}
