import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { closeSync, existsSync, fstatSync, openSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { z } from 'zod';
import { packageFile } from '../../util/files/index.ts';
import { UnavailableError } from '../../util/index.ts';
import { stateFile } from './state-file.ts';

const START_TIMEOUT_MS = 30_000;
const STOP_TIMEOUT_MS = 5000;

const recordSchema = z.object({
  pid: z.int().min(2),
  /** A random word in the process's command line, since its id may have been reused. */
  mark: z.string().regex(/^mantlet-reference-[\da-f]{32}$/),
  url: z.string().optional(),
  /** How it was started, so that another port or build restarts it. */
  setup: z.string(),
});
type ProcessRecord = z.output<typeof recordSchema>;

function commandLineOf(pid: number): string {
  if (existsSync('/proc/self/cmdline')) return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  const output = (program: string, ...args: string[]) =>
    execFileSync(program, args, { stdio: 'pipe' }).toString();
  if (process.platform !== 'win32') return output('ps', '-ww', '-o', 'args=', '-p', String(pid));
  const query = `(Get-CimInstance Win32_Process -Filter "ProcessId=${pid}").CommandLine`;
  return output('powershell', '-NoProfile', '-Command', query);
}

function isAlive({ pid, mark }: ProcessRecord): boolean {
  try {
    return commandLineOf(pid).includes(mark);
  } catch {
    return false;
  }
}

async function waitUntil(isDone: () => unknown, timeoutMs: number): Promise<void> {
  const deadline = Date.now() + timeoutMs;
  while (!isDone() && Date.now() < deadline) await setTimeout(25);
}

/** A Mantlet command that listens in the background, and outlives the command that started it. */
export class BackgroundProcess {
  readonly log: string;
  private readonly file;

  constructor(
    folder: string,
    readonly name: 'server' | 'target',
  ) {
    this.log = join(folder, 'logs', `${name}.log`);
    this.file = stateFile(join(folder, `${name}.process.json`), recordSchema);
  }

  /** Undefined unless the process that was started is still alive. */
  get running(): ProcessRecord | undefined {
    const record = this.file.read();
    return record && isAlive(record) ? record : undefined;
  }

  status() {
    const { running, log } = this;
    return { running: running !== undefined, pid: running?.pid, url: running?.url, log };
  }

  /** Throws if the process is not listening. */
  requireUrl(): string {
    const url = this.running?.url;
    if (url) return url;
    throw new UnavailableError(`The ${this.name} is not running.`, { hint: 'Run "reference setup" first.' });
  }

  /** `args` must make the command print `{"url"}` once it listens. Returns that URL. */
  async start(args: string[]): Promise<string> {
    const cli = packageFile('dist', 'cli.mjs');
    const setup = JSON.stringify([statSync(cli).mtimeMs, process.cwd(), args]);
    const { running } = this;
    if (running?.url && running.setup === setup) return running.url;
    await this.stop();

    const mark = `mantlet-reference-${randomBytes(16).toString('hex')}`;
    const log = openSync(this.log, 'a');
    const logStart = fstatSync(log).size;
    const child = spawn(process.execPath, [cli, ...args], {
      argv0: mark,
      // If it were unset instead of empty, the value in .env would apply.
      env: { ...process.env, MANTLET_DATABASE_URL: '' },
      detached: true,
      stdio: ['ignore', log, log],
      windowsHide: true,
    });
    closeSync(log);
    child.unref();
    const record = { pid: child.pid as number, mark, setup };
    // Without a record of the process, nothing could stop it later.
    await this.file.write(record).catch((error) => {
      child.kill('SIGKILL');
      throw error;
    });

    const output = (): string => readFileSync(this.log).subarray(logStart).toString();
    const printedUrl = (): string | undefined => /^\{"url":"([^"]+)"\}$/m.exec(output())?.[1];
    await waitUntil(() => printedUrl() ?? (child.exitCode ?? child.signalCode) !== null, START_TIMEOUT_MS);
    const url = printedUrl();
    if (url === undefined) {
      await this.stop();
      const firstLine = /^\s*(?:mantlet: )?(.*)/.exec(output())?.[1];
      throw new UnavailableError(`The ${this.name} did not start. ${firstLine || 'It printed nothing.'}`, {
        hint: `If its port is taken, give --${this.name}-port. Its log is ${this.log}.`,
      });
    }
    await this.file.write({ ...record, url });
    return url;
  }

  /** Signals only a process that still has its mark. Returns whether there was one. */
  async stop(): Promise<boolean> {
    const { running } = this;
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      if (!running || !isAlive(running)) break;
      process.kill(running.pid, signal);
      await waitUntil(() => !isAlive(running), STOP_TIMEOUT_MS);
    }
    rmSync(this.file.path, { force: true });
    return running !== undefined;
  }
}
