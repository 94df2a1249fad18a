import { oneLineMessage, StorageError } from '../util/index.ts';

const FRAME = /^ {4}at .*(?::\d+:\d+\)?|\(<anonymous>\))$/;

/** Describes an error for the server's log, by its type and where it arose. Its message could quote content. */
export function errorForLog(error: unknown): string {
  if (error instanceof StorageError) return oneLineMessage(error);
  if (!(error instanceof Error)) return `a thrown ${typeof error}`;
  const { name, message, stack = '', code } = error as NodeJS.ErrnoException;
  // A message can hold lines that look like frames.
  const start = stack.indexOf(message);
  const lines = start === -1 ? [] : stack.slice(start + message.length).split('\n');
  const frames = lines.filter((line) => FRAME.test(line)).map((line) => line.trim());
  return [typeof code === 'string' && /^\w{1,40}$/.test(code) ? `${name} (${code})` : name, ...frames].join(
    ' ',
  );
}
