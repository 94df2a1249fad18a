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

/** `https://docs.example/setup` is served from `web/docs.example/setup`, or that with `.html` or `/index.html`. */
export function pagePaths(address: string): string[] {
  const link = /^https?:\/\//i.test(address) ? address : `https://${address}`;
  if (!URL.canParse(link)) return [];
  const { hostname, pathname } = new URL(link);
  const path = `web/${hostname}${pathname.replace(/\/$/, '')}`;
  return [path, `${path}.html`, `${path}/index.html`];
}

export function pageUrlOf(pagePath: string): string {
  return `https://${pagePath.slice('web/'.length).replace(/(?:index)?\.html$/, '')}`;
}
