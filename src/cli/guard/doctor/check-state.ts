import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checkIntegrity } from '../../../store/index.ts';
import type { Environment } from '../../../util/files/index.ts';
import { about, brokenBy, type Diagnosis } from './result.ts';

function isWritableFolder(path: string): boolean {
  try {
    accessSync(path, constants.W_OK | constants.X_OK);
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

function checkSecretFile(file: string): Diagnosis | [] {
  // Windows has no permission bits.
  if (!existsSync(file) || process.platform === 'win32') return [];
  if ((statSync(file).mode & 0o077) === 0) return about(file).ok(`${file} is closed to other users.`);
  return about(file).warning(`${file} is open to other users.`, `Run: chmod 600 "${file}"`);
}

export async function checkStateFolder(home: string): Promise<Diagnosis[]> {
  const { ok, broken } = about(home);
  let nearest = home;
  while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
  if (!isWritableFolder(nearest)) {
    const message = `No state can be kept in ${home}: ${nearest} is not a folder that you may write to.`;
    return [broken(message, 'Change its permissions, or choose another with --home.')];
  }
  if (nearest !== home) return [ok(`${home} will be made on first use.`)];
  const results = [ok(`${home} is writable.`)];
  await checkIntegrity(home).catch((error) => results.push(brokenBy(error, home)));
  return [
    ...results,
    ...['approver.secret', 'key', 'hook.token'].flatMap((name) => checkSecretFile(join(home, name))),
  ];
}

/** Whoever has one of these variables can answer a request for approval. */
export function* checkApproverSecrets(environment: Environment): Generator<Diagnosis> {
  const fix = 'Set it only for mantlet serve and in the terminal where you approve.';
  for (const name of ['MANTLET_APPROVER_SECRET', 'MANTLET_DATABASE_URL'].filter((key) => environment[key])) {
    const message = `${name} is set in ${process.env[name] ? 'this shell' : '.env'}, so an agent started here can approve its own calls.`;
    yield about(name).warning(message, fix);
  }
}
