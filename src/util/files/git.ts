import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { isInside } from './paths.ts';

/** Runs git in `folder` and returns its output. Undefined if git is missing or fails. */
export async function runGit(folder: string, ...args: string[]): Promise<string | undefined> {
  return promisify(execFile)('git', ['--no-optional-locks', ...args], { cwd: folder, maxBuffer: 1e9 })
    .then(({ stdout }) => stdout)
    .catch(() => undefined);
}

/** The commit that `folder` is at. Untracked files make it dirty, unless they are in one of `outputs`. */
export async function readGitState(folder: string, outputs: string[]) {
  const [head, status] = await Promise.all([
    runGit(folder, 'rev-parse', '--verify', 'HEAD', '--show-cdup'),
    runGit(folder, 'status', '--porcelain', '-z', '--untracked-files=all', '--ignore-submodules=none'),
  ]);
  const lines = head?.split('\n') ?? [];
  const gitSha = lines.find((line) => /^[\da-f]{40,64}$/.test(line));
  if (gitSha === undefined || status === undefined) return undefined;
  const root = resolve(folder, lines.find((line) => line.startsWith('..')) ?? '');
  const ignored = outputs
    .map((output) => resolve(output))
    .filter((output) => !isInside(output, resolve(folder)));
  const isOutput = (entry: string): boolean =>
    entry.startsWith('?? ') && ignored.some((output) => isInside(output, resolve(root, entry.slice(3))));
  return { gitSha, isDirty: status.split('\0').some((entry) => entry !== '' && !isOutput(entry)) };
}
