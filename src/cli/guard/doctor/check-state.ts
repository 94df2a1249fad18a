import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Environment } from '../../../util/files/index.ts';
import { type Finding, finding, findingOf } from './result.ts';

const SECRET_FILES = ['approver.secret', 'key'];

function isWritableFolder(path: string): boolean {
  try {
    accessSync(path, constants.W_OK | constants.X_OK);
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

function checkSecret(file: string): Finding[] {
  // Windows has no such bits.
  if (!existsSync(file) || process.platform === 'win32') return [];
  return (statSync(file).mode & 0o077) === 0
    ? [finding('ok', file, `${file} is closed to other users.`)]
    : [finding('warning', file, `${file} is open to other users.`, `Run: chmod 600 "${file}"`)];
}

/** Rejects if a database in the state folder is damaged. */
export type StoreCheck = (home: string) => Promise<void>;

export async function checkHome(home: string, checkStore: StoreCheck): Promise<Finding[]> {
  let nearest = home;
  while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
  if (!isWritableFolder(nearest)) {
    const message = `No state can be kept in ${home}: ${nearest} is not a folder that you may write to.`;
    return [finding('broken', home, message, 'Change its permissions, or choose another with --home.')];
  }
  if (nearest !== home) return [finding('ok', home, `${home} will be made on first use.`)];
  return [
    finding('ok', home, `${home} is writable.`),
    ...(await checkStore(home).then(
      () => [],
      (error) => [findingOf(error, home)],
    )),
    ...SECRET_FILES.flatMap((name) => checkSecret(join(home, name))),
  ];
}

/** Whoever has either can answer an approval. */
export function checkApproverSecrets(environment: Environment): Finding[] {
  return ['MANTLET_APPROVER_SECRET', 'MANTLET_DATABASE_URL']
    .filter((name) => environment[name])
    .map((name) =>
      finding(
        'warning',
        name,
        `${name} is set in ${process.env[name] ? 'this shell' : '.env'}, so an agent started here can approve its own calls.`,
        'Set it only for mantlet serve and in the terminal where you approve.',
      ),
    );
}
