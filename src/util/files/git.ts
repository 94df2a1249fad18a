import { execFile } from 'node:child_process';
import { isAbsolute, relative, resolve } from 'node:path';
import { promisify } from 'node:util';

/** The commit that a project is at. */
export interface GitSource {
  gitSha: string;
  isDirty: boolean;
}

/** Undefined if git is missing, or has no answer for this folder. */
export async function git(folder: string, ...args: string[]): Promise<string | undefined> {
  const options = { cwd: folder, maxBuffer: 1e9 };
  const result = await promisify(execFile)('git', ['--no-optional-locks', ...args], options).catch(
    () => undefined,
  );
  return result?.stdout;
}

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return !/^\.\.(?:[/\\]|$)/.test(way) && !isAbsolute(way);
}

/** The commit that `folder` is at. Untracked files make it dirty, unless they are in one of `outputs`. */
export async function sourceOf(folder: string, outputs: string[]): Promise<GitSource | undefined> {
  const [about, status] = await Promise.all([
    git(folder, 'rev-parse', '--verify', 'HEAD', '--show-cdup'),
    git(folder, 'status', '--porcelain', '-z', '--untracked-files=all', '--ignore-submodules=none'),
  ]);
  const lines = about?.split('\n') ?? [];
  const gitSha = lines.find((line) => /^[\da-f]{40,64}$/.test(line));
  if (gitSha === undefined || status === undefined) return undefined;
  const root = resolve(folder, lines.find((line) => line.startsWith('..')) ?? '');
  const ignored = outputs.map((each) => resolve(each)).filter((each) => !isInside(each, resolve(folder)));
  const isOutput = (entry: string): boolean =>
    entry.startsWith('?? ') && ignored.some((each) => isInside(each, resolve(root, entry.slice(3))));
  return { gitSha, isDirty: status.split('\0').some((entry) => entry !== '' && !isOutput(entry)) };
}
