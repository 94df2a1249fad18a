import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { join, normalize } from 'node:path';
import { promisify } from 'node:util';
import { distinct, sha256 } from '../../../util/index.ts';
import type { Engine } from '../engine.ts';
import { SandboxError } from '../errors.ts';

interface HostImage {
  name: string;
  /** The `files` are copied from this folder to the image's root, where Node runs the `script`. */
  folder: string;
  files: string[];
  script: string;
  /** Programs to copy besides Node. Each keeps its path, and brings the libraries that it loads. */
  programs?: string[];
}

/** A container has its own no-exec /tmp, so programs and libraries from this machine's /tmp are put here. */
const MOVED_TMP = '/host-tmp/';

async function librariesOf(program: string): Promise<string[]> {
  // `ldd` fails on a static program, which needs none.
  const { stdout } = await promisify(execFile)('ldd', [program]).catch(() => ({ stdout: '' }));
  // tar would drop all that precedes a "..".
  return (stdout.match(/(?<=^\s*|=> )\/.*(?= \(0x)/gm) ?? []).map(normalize);
}

/** Builds an image from this machine's own files, with no download, unless it exists already. Returns its name. */
export async function ensureHostImage(
  engine: Engine,
  { name, folder, files, script, programs: others = [] }: HostImage,
  onBuild?: () => void,
): Promise<string> {
  const programs = [process.execPath, ...others];
  const command = [process.execPath.replace(/^\/tmp\//, MOVED_TMP), `/${script}`];
  const versions = [
    ...programs.map((file) => [file, statSync(file).size, statSync(file).mtimeMs]),
    ...files.map((file) => sha256(readFileSync(join(folder, file)))),
  ];
  const image = `localhost/${name}:${sha256(JSON.stringify([versions, command])).slice(0, 12)}`;
  if (await engine.run(['images', '--quiet', image])) return image;

  onBuild?.();
  const libraries = (await Promise.all(programs.map(librariesOf))).flat();
  const paths = distinct([...programs, ...libraries]).map((path) => `.${path}`);
  const flags = ['--owner=0', '--group=0', '--mode=a+rX', `--transform=s,^\\./tmp/,.${MOVED_TMP},`];
  const tarArgs = ['-chf', '-', ...flags, '-C', '/', ...paths, '-C', folder, ...files];
  const tar = spawn('tar', tarArgs, { stdio: ['ignore', 'pipe', 'ignore'] });
  const importArgs = ['import', '--change', `CMD ${JSON.stringify(command)}`, '-', image];
  const [[status]] = await Promise.all([
    once(tar, 'exit').catch(() => [null]),
    engine.run(importArgs, { input: tar.stdout, timeoutSeconds: 300 }),
  ]).finally(() => tar.kill());
  if (status === 0) return image;
  await engine.attempt(['rmi', image]);
  throw new SandboxError(`Could not pack ${programs.join(', ')} into an image.`, {
    hint: 'Check that tar is installed, and that this user can read them.',
  });
}
