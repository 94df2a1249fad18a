import { existsSync, statSync } from 'node:fs';
import { appendFile, mkdir, readFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { repositoryOf, SERVERS_SUFFIX } from '../mcp-clients/index.ts';

const PATTERNS = [`*${SERVERS_SUFFIX}`, '*.mantlet-*.bak'];

/** In a worktree or a submodule, `.git` is a file that leads to the folder. */
async function gitFolderOf(root: string): Promise<string> {
  const entry = join(root, '.git');
  if (statSync(entry).isDirectory()) return entry;
  const own = resolve(root, (await readFile(entry, 'utf8')).replace(/^gitdir:/, '').trim());
  const common = join(own, 'commondir');
  return existsSync(common) ? resolve(own, (await readFile(common, 'utf8')).trim()) : own;
}

/** Servers files and backups hold the config's secrets, and a rule that has git ignore the config does not match them. */
export async function excludeFromGit(config: string): Promise<void> {
  const root = repositoryOf(dirname(config));
  const folder = root && (await gitFolderOf(root));
  if (!folder || !existsSync(join(folder, 'HEAD'))) return;
  const file = join(folder, 'info', 'exclude');
  const text = existsSync(file) ? await readFile(file, 'utf8') : '';
  const missing = PATTERNS.filter((pattern) => !text.split(/\r?\n/).includes(pattern));
  if (missing.length === 0) return;
  await mkdir(dirname(file), { recursive: true });
  await appendFile(file, `${/[^\n]$/.test(text) ? '\n' : ''}${missing.join('\n')}\n`);
}
