import { LRUCache } from 'lru-cache';
import { abbreviate, escapeInvisible } from '../index.ts';

const printed = new LRUCache<string, true>({ max: 1000 });

/** Warns about a file that is still read. Each warning is printed once for a file, at the first line that causes it. */
export function warn(location: string, message: string): void {
  const text = escapeInvisible(abbreviate(message, 600));
  const key = `${location.replace(/:\d+(?:\[\d+\])?$/, '')} ${text}`;
  if (printed.has(key)) return;
  printed.set(key, true);
  console.error(`mantlet: warning: ${escapeInvisible(location)}: ${text}`);
}
