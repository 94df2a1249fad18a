import { type ChildProcess, fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { Agent, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import { settingsOf } from '../../guard/index.ts';
import { currentTrace, type ReportedEvent } from '../../monitoring/index.ts';
import type { PolicySource, SessionService } from '../../sessions/index.ts';
import { packageFile } from '../../util/files/index.ts';
import { HttpError, sendRequest } from '../../util/http/index.ts';
import { messageOf, withTimeout } from '../../util/index.ts';
import {
  type FromWorker,
  STOP_TIMEOUT_MS,
  type ToWorker,
  WORKER_HEADERS,
  type WorkerKind,
} from './protocol.ts';

export interface WorkerProcessOptions {
  /** JSON from which a worker makes the same app, whatever has happened to the files that it was read from. */
  config: unknown;
  policy: PolicySource;
  /** A worker that has had nothing to do for this long ends. */
  idleMs: number;
  log: SessionService['log'];
  onEvent(event: ReportedEvent): void;
  onStandardError(output: Readable): void;
}

export interface WorkerRequest {
  method: string | undefined;
  path: string | undefined;
  headers: IncomingHttpHeaders;
  body: Buffer[];
  signal?: AbortSignal;
}

const EXIT_NOTICE_MS = 1000;

/** A worker must open no second debugger, and has the server's environment, from which secrets were taken out. */
const SERVER_ONLY_FLAG = /^--(?:inspect|debug-port|env-file)/;

/** A flag's value may be the argument after it. */
const inheritedFlags = (flags: string[]): string[] =>
  flags.filter(
    (flag, index) => !SERVER_ONLY_FLAG.test(flag.startsWith('-') ? flag : (flags[index - 1] ?? '')),
  );

export class WorkerFailed extends HttpError {
  constructor() {
    const message = 'The worker that had this request failed, so nothing was let through.';
    super(503, 'worker_failed', message, "Try again, and see the server's log.");
  }
}

/** The server's side of one worker. */
export class WorkerProcess {
  /** False once it has ended, or has been told to. */
  isUsable = true;
  readonly ended: Promise<void>;
  private readonly child: ChildProcess;
  private readonly key = randomUUID();
  private readonly agent = new Agent({ keepAlive: true });
  /** Undefined if the worker ended before it listened. */
  private readonly url: Promise<URL | undefined>;
  private openRequests = 0;
  private usedAt = performance.now();

  constructor(
    private readonly kind: WorkerKind,
    private readonly options: WorkerProcessOptions,
  ) {
    const child = fork(packageFile('dist', 'serve-worker.mjs'), [kind], {
      execArgv: inheritedFlags(process.execArgv),
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    this.child = child;
    if (child.stderr) options.onStandardError(child.stderr);
    this.ended = new Promise<string>((resolve) => {
      child.once('exit', (code, signal) => {
        const end = (): void => resolve(signal ?? `exit code ${code}`);
        // Its last messages may still be on their way.
        if (child.connected) child.once('disconnect', end);
        else end();
      });
      child.on('error', (error) => child.pid === undefined && resolve(messageOf(error)));
    }).then((cause) => this.noteEnd(cause));
    this.url = new Promise((resolve) => {
      child.on('message', (message: FromWorker) =>
        message.type === 'listening' ? resolve(new URL(message.url)) : this.receive(message),
      );
      void this.ended.then(() => resolve(undefined));
    });
    this.tell({ type: 'start', kind, key: this.key, config: options.config });
  }

  /** Resolves when the reply's headers have arrived. Read the reply or destroy it. */
  async send({ headers, ...request }: WorkerRequest): Promise<IncomingMessage> {
    const release = (): void => {
      this.openRequests--;
      this.usedAt = performance.now();
    };
    this.openRequests++;
    try {
      const url = await this.url;
      if (!url) throw new WorkerFailed();
      const trace = JSON.stringify(currentTrace() ?? null);
      const all = { ...headers, [WORKER_HEADERS.key]: this.key, [WORKER_HEADERS.trace]: trace };
      return (await sendRequest(url, { ...request, headers: all, agent: this.agent })).once('close', release);
    } catch {
      release();
      if (request.signal?.aborted) throw new HttpError(400, 'request_cut_off', 'The request was cut off.');
      // A connection breaks before the exit is reported, and the client's next request must get a new worker.
      await withTimeout(EXIT_NOTICE_MS, () => this.ended).catch(() => {});
      throw new WorkerFailed();
    }
  }

  tell(message: ToWorker): void {
    // A worker that cannot be reached has ended, which `ended` reports.
    if (this.child.connected) this.child.send(message, () => {});
  }

  async stop(): Promise<void> {
    this.isUsable = false;
    this.tell({ type: 'stop' });
    await withTimeout(STOP_TIMEOUT_MS, () => this.ended).catch(() => this.child.kill('SIGKILL'));
  }

  private receive(message: FromWorker): void {
    if (message.type === 'event') this.options.onEvent(message.event);
    if (message.type === 'get-policy') void this.sendPolicy(message.knownVersion);
    const isIdle = this.openRequests === 0 && performance.now() - this.usedAt > this.options.idleMs;
    if (message.type === 'may-end' && this.isUsable && isIdle) void this.stop();
  }

  /** Only this process reads the file, so a worker that starts after a bad edit has the last good policy too. */
  private async sendPolicy(knownVersion: string | undefined): Promise<void> {
    await this.options.policy.refresh();
    const { guard, file, error, reloads } = this.options.policy;
    const version = `${guard.policyDigest} ${file}`;
    const policy = version === knownVersion ? undefined : settingsOf(guard).policy;
    this.tell({ type: 'policy', state: { version, policy, file, error, reloads } });
  }

  private noteEnd(cause: string): void {
    const advice = /^SIG(?:ABRT|KILL|TRAP)$/.test(cause) ? ' It may have run out of memory.' : '';
    if (this.isUsable)
      this.options.log(`A ${this.kind} worker ended (${cause}), and its requests failed.${advice}`, 'error');
    this.isUsable = false;
    this.agent.destroy();
  }
}
