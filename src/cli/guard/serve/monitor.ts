import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import {
  type Monitor,
  onEvent,
  type ReportedEvent,
  report,
  startMonitor,
} from '../../../monitoring/index.ts';
import type { Environment } from '../../../util/files/index.ts';
import { log, redirectLog } from '../../terminal.ts';

const EXIT_DELAY_MS = 1000;

export function startServeMonitor(environment: Environment): Promise<Monitor> {
  // A worker's line has the program's name already.
  return startMonitor(environment, (message, level, fields) =>
    log(message.replace(/^(?:mantlet: )?/, 'mantlet: '), level, fields),
  );
}

/** Call it last. The exporter's retries, or a log that nobody reads, would keep the process alive. */
export function exitSoon(): void {
  setTimeout(() => process.exit(), EXIT_DELAY_MS).unref();
}

/** In a worker: has `send` carry its events and its log to the server, which passes each to `Monitor.record`. */
export function joinMonitor(send: (event: ReportedEvent) => void): void {
  onEvent(send);
  redirectLog((message, level, fields) => report({ type: 'log', message, level, fields }));
}

/** In the server: logs what a worker, or a program that it started, writes to its standard error. */
export function relayStandardError(input: Readable): void {
  createInterface({ input }).on('line', (line) => line.trim() && log(line));
}
