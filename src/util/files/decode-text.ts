import { MantletError } from '../index.ts';

const BYTE_ORDER_MARKS: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

/** UTF-8, or UTF-16 with a byte-order mark. Undefined for anything else. */
export function tryDecodeText(bytes: Buffer): string | undefined {
  try {
    const encoding = BYTE_ORDER_MARKS[bytes.toString('hex', 0, 2)] ?? 'utf-8';
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    // UTF-16 with no mark, and UTF-32, decode without an error, but to letters with NULs between them.
    return text.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}

export function decodeText(name: string, bytes: Buffer): string {
  const text = tryDecodeText(bytes);
  if (text !== undefined) return text;
  throw new MantletError(`${name}: not valid UTF-8 text.`, { hint: 'Save the file as UTF-8.' });
}
