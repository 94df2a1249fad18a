import { LRUCache } from 'lru-cache';
import { abbreviate, visible } from '../index.ts';

const said = new LRUCache<string, true>({ max: 1000 });

/** For a file that is read in spite of a doubt. A file's doubt is said once, at the first line that has it. */
export function warn(place: string, doubt: string): void {
  const text = visible(abbreviate(doubt, 600));
  const key = `${place.replace(/:\d+(?:\[\d+\])?$/, '')} ${text}`;
  if (said.has(key)) return;
  said.set(key, true);
  console.error(`mantlet: warning: ${visible(place)}: ${text}`);
}
