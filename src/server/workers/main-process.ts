import { once } from 'node:events';
import type { Guard, Policy } from '../../guard/index.ts';
import { withTrace } from '../../monitoring/index.ts';
import type { PolicySource } from '../../sessions/index.ts';
import { isSameSecret } from '../access.ts';
import { type FetchHandler, type Listening, listenOn } from '../listen.ts';
import {
  type FromWorker,
  type PolicyState,
  STOP_TIMEOUT_MS,
  type ToWorker,
  WORKER_HEADERS,
} from './protocol.ts';

type Start<Config> = Extract<ToWorker<Config>, { type: 'start' }>;

/** A worker is busy for seconds at a time, and then its timers would end connections that are only waiting for it. */
const SERVER_OPTIONS = { keepAliveTimeout: 0, headersTimeout: 0, requestTimeout: 0, maxHeaderSize: 65_536 };
const HEARTBEAT_MS = 1000;

/** A worker's side of the channel to the server that started it. */
export class MainProcess<Config> {
  readonly started: Promise<Start<Config>>;
  readonly closing: Promise<unknown>;
  /** Also resolves if the server was killed. */
  readonly stopped: Promise<unknown>;
  private sent: Promise<unknown> = Promise.resolve();
  private readonly policyReaders: ((state: PolicyState | undefined) => void)[] = [];

  constructor() {
    const told = (type: ToWorker['type']) =>
      new Promise<ToWorker<Config>>((resolve) => {
        process.on('message', (message: ToWorker<Config>) => message.type === type && resolve(message));
      });
    const disconnected = process.connected ? once(process, 'disconnect') : Promise.resolve();
    this.started = told('start') as Promise<Start<Config>>;
    this.stopped = Promise.race([told('stop'), disconnected]);
    this.closing = Promise.race([told('closing'), this.stopped]);
    process.on('message', (message: ToWorker) => {
      if (message.type === 'policy') this.policyReaders.shift()?.(message.state);
    });
    void disconnected.then(() => {
      for (const read of this.policyReaders.splice(0)) read(undefined);
      // No server is left to kill a worker that fails to stop.
      setTimeout(() => process.kill(process.pid, 'SIGKILL'), STOP_TIMEOUT_MS).unref();
    });
  }

  tell(message: FromWorker): void {
    if (process.connected) this.sent = new Promise((resolve) => process.send?.(message, resolve));
  }

  /** Ends this worker, once its messages are sent. */
  exit(code: number): Promise<never> {
    return this.sent.then(() => process.exit(code));
  }

  /** Gives the policy that the server applies, which it is asked for at each refresh. */
  async followPolicy(
    createGuard: (policy: Policy, file: string | undefined) => Guard,
  ): Promise<PolicySource> {
    let known: (PolicyState & { guard: Guard }) | undefined;
    const source = { refresh: () => this.readPolicy(known?.version).then(apply) };
    function apply(state: PolicyState | undefined): void {
      if (!state) return;
      const isNew = state.version !== known?.version;
      const guard = isNew && state.policy ? createGuard(state.policy, state.file) : known?.guard;
      known = guard && { ...state, guard };
      Object.assign(source, { guard, file: state.file, error: state.error, reloads: state.reloads });
    }
    await source.refresh();
    if (!known) throw new Error('The server ended before it gave its policy.');
    return source as PolicySource;
  }

  /** Serves `app` to the server alone. The server ends this worker only while `mayEnd` says so. */
  async listen(app: FetchHandler, mayEnd: () => boolean): Promise<Listening> {
    const { key } = await this.started;
    const fetch: FetchHandler['fetch'] = (request, env) => {
      const { headers } = env.incoming;
      if (!isSameSecret(String(headers[WORKER_HEADERS.key]), key)) return new Response(null, { status: 403 });
      const trace = JSON.parse(String(headers[WORKER_HEADERS.trace])) ?? undefined;
      return withTrace(trace, () => app.fetch(request, env));
    };
    const listening = await listenOn({ fetch }, { host: '127.0.0.1', port: 0 }, SERVER_OPTIONS);
    this.tell({ type: 'listening', url: listening.url });
    setInterval(() => mayEnd() && this.tell({ type: 'may-end' }), HEARTBEAT_MS).unref();
    return listening;
  }

  private readPolicy(knownVersion: string | undefined): Promise<PolicyState | undefined> {
    if (!process.connected) return Promise.resolve(undefined);
    this.tell({ type: 'get-policy', knownVersion });
    return new Promise((resolve) => this.policyReaders.push(resolve));
  }
}
