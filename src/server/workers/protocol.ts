import type { Policy } from '../../guard/index.ts';
import type { ReportedEvent } from '../../monitoring/index.ts';
import type { PolicySource } from '../../sessions/index.ts';

// A worker is a child process that runs the same app on the same store. Requests reach it over HTTP on loopback, and
// everything else over the channel to its parent.

/** `console` takes the console's requests and runs. The others take the steps that are too large for the one before. */
export type WorkerKind = 'console' | 'medium' | 'large';

/** The most new text that a process inspects for one request. The main process needs about 20 ms for that. */
export const MAX_STEP_SIZES: Record<WorkerKind | 'main', number | undefined> = {
  main: 64_000,
  medium: 1_000_000,
  large: undefined,
  console: undefined,
};

/** A worker tries for a minute to store its last events, and is killed after this long. */
export const STOP_TIMEOUT_MS = 70_000;

/** The gateway passes no header that begins with `mantlet-` to the upstream, and none from it to the client. */
export const WORKER_HEADERS = {
  key: 'mantlet-worker-key',
  trace: 'mantlet-worker-trace',
  /** In a reply: the request is too large for this worker, and has changed nothing. */
  tooMuchWork: 'mantlet-worker-needed',
} as const;

/** `policy` is left out if the worker has it already. */
export type PolicyState = Pick<PolicySource, 'file' | 'error' | 'reloads'> & {
  version: string;
  policy?: Policy;
};

export type ToWorker<Config = unknown> =
  | { type: 'start'; kind: WorkerKind; key: string; config: Config }
  | { type: 'policy'; state: PolicyState }
  /** The server takes no more connections, and `stop` follows once those that it has are closed. */
  | { type: 'closing' }
  | { type: 'stop' };

export type FromWorker =
  | { type: 'listening'; url: string }
  | { type: 'get-policy'; knownVersion: string | undefined }
  | { type: 'event'; event: ReportedEvent }
  /** Sent every second while the worker has no work but its requests. */
  | { type: 'may-end' };
