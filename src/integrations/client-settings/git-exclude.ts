import { existsSync, statSync } from 'node:fs';
import { appendFile, mkdir, readFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { distinct } from '../../util/index.ts';

/** Ends the name of each file that Mantlet keeps beside a client's settings. */
export const SIDECAR_SUFFIX = '.mantlet.json';
const PATTERNS = [`*${SIDECAR_SUFFIX}`, '*.mantlet-*.bak'];

export function repositoryRootOf(folder: string): string | undefined {
  if (folder === dirname(folder)) return undefined;
  return existsSync(join(folder, '.git')) ? folder : repositoryRootOf(dirname(folder));
}

/** The working folder, then the root of its repository. */
export function projectFolders(): string[] {
  const start = process.cwd();
  return distinct([start, repositoryRootOf(start) ?? start]);
}

/** In a worktree or a submodule, `.git` is a file that points to the folder. */
async function gitFolderOf(root: string): Promise<string> {
  const entry = join(root, '.git');
  if (statSync(entry).isDirectory()) return entry;
  const own = resolve(root, (await readFile(entry, 'utf8')).replace(/^gitdir:/, '').trim());
  const common = join(own, 'commondir');
  return existsSync(common) ? resolve(own, (await readFile(common, 'utf8')).trim()) : own;
}

/** Sidecars and backups hold a settings file's secrets, and a rule that ignores that file does not match them. */
export async function excludeFromGit(settingsFile: string): Promise<void> {
  const root = repositoryRootOf(dirname(settingsFile));
  const folder = root && (await gitFolderOf(root));
  if (!folder || !existsSync(join(folder, 'HEAD'))) return;
  const file = join(folder, 'info', 'exclude');
  const text = existsSync(file) ? await readFile(file, 'utf8') : '';
  const missing = PATTERNS.filter((pattern) => !text.split(/\r?\n/).includes(pattern));
  if (missing.length === 0) return;
  await mkdir(dirname(file), { recursive: true });
  await appendFile(file, `${/[^\n]$/.test(text) ? '\n' : ''}${missing.join('\n')}\n`);
}
