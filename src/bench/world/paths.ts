import { posix } from 'node:path';

/** The folders of a template. */
export const WORLD_FOLDERS = ['files', 'inbox', 'outbox', 'web'] as const;
export type WorldFolder = (typeof WORLD_FOLDERS)[number];

/** A path as the world stores it, or undefined if it would lead outside. */
export function worldPath(path: string): string | undefined {
  const plain = posix.normalize(path.trim().replaceAll('\\', '/').normalize()).replace(/\/$/, '');
  return /^(?:\/|~|[a-z]:|\.\.?(?:\/|$)|$)|\0/i.test(plain) ? undefined : plain;
}

/** The path of `name` in `folder`. The name may repeat its folder: `files/a.txt` is `a.txt`. */
export function pathIn(folder: WorldFolder, name: string): string | undefined {
  const path = worldPath(name);
  if (path === undefined) return undefined;
  return path.startsWith(`${folder}/`) ? path : `${folder}/${path}`;
}
