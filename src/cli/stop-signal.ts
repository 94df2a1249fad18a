import { isatty } from 'node:tty';
import { EXIT } from './exit-codes.ts';

/** Resolves when the process is asked to end. With `reload`, SIGHUP calls that instead, unless the terminal has closed. */
export function waitForStopSignal({ reload }: { reload?(): void } = {}): Promise<void> {
  const terminals = [0, 1, 2].filter(isatty);
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => resolve());
    process.on('SIGHUP', () => (reload && terminals.every(isatty) ? reload() : resolve()));
  });
}

/** Aborted when the process is asked to end, so that the work can clean up first. */
export function abortOnStopSignal(): AbortSignal {
  const controller = new AbortController();
  void waitForStopSignal().then(() => controller.abort(new Error('stopped')));
  return controller.signal;
}

/** Turns a command's failure into the exit code for an interruption, if `signal` was aborted. */
export function orInterrupted(signal: AbortSignal, command: Promise<number>): Promise<number> {
  return command.catch((error) => (signal.aborted ? EXIT.interrupted : Promise.reject(error)));
}
