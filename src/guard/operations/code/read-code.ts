import type { Operation, ReadContext } from '../operation.ts';

export function readCode(
  _language: 'python' | 'javascript' | 'other',
  _code: string,
  _context: ReadContext,
  _readCommand: (command: string | readonly string[]) => Operation[],
): Operation[] {
  return [];
}
