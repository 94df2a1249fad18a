import { execFile, execFileSync } from 'node:child_process';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { findProgram } from '../../src/audit/index.ts';
import { freePort } from './ports.ts';

const DEBIAN = '/usr/lib/postgresql';
const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort().reverse() : [];
const programOf = (name: string) =>
  findProgram(name) ?? versions.map((version) => join(DEBIAN, version, 'bin', name)).find(existsSync) ?? '';

export const hasPostgres = Boolean(programOf('initdb'));
if (!hasPostgres && process.env.CI) throw new Error('The PostgreSQL tests need initdb.');

/** PostgreSQL refuses to run as root. */
function userFor(folder: string) {
  if (process.getuid?.() !== 0) return {};
  const [uid = 0, gid = 0] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'])));
  chownSync(folder, uid, gid);
  return { uid, gid };
}

/** A real server of its own, on loopback, if one is installed. Its language sorts unlike SQLite, as most do. */
export async function startPostgres() {
  if (!hasPostgres) return undefined;
  const folder = mkdtempSync(join(tmpdir(), 'mantlet-test-'));
  const options = { cwd: folder, ...userFor(folder) };
  const run = (name: string, ...args: string[]) => promisify(execFile)(programOf(name), args, options);
  const port = await freePort();
  const settings = `-p ${port} -k '' -c listen_addresses=127.0.0.1 -c max_connections=200 -c fsync=off`;
  const control = (...args: string[]) =>
    run('pg_ctl', '-D', 'data', '-l', 'log', '-o', settings, '--wait', ...args);
  await run('initdb', ...'-D data -U admin -A trust -E UTF8 --no-sync --locale=C'.split(' '));
  await control('start');
  const urlOf = (name: string, user = 'owner') => `postgres://${user}@127.0.0.1:${port}/${name}`;

  async function query(url: string, text: string) {
    const client = new pg.Client(url);
    await client.connect();
    return client
      .query(text)
      .then(({ rows }) => rows)
      .finally(() => client.end());
  }
  await query(urlOf('postgres', 'admin'), 'CREATE USER owner');
  let count = 0;

  return {
    query,
    urlOf,
    /** The address of a new database, for a user who owns it and is no superuser. */
    async database(more = "LOCALE_PROVIDER icu ICU_LOCALE 'en'") {
      const name = `test${count++}`;
      await query(
        urlOf('postgres', 'admin'),
        `CREATE DATABASE ${name} OWNER owner TEMPLATE template0 ${more}`,
      );
      return urlOf(name);
    },
    /** Stops without a checkpoint or a notice to clients, as in a crash. */
    crash: () => control('stop', '-m', 'immediate'),
    start: () => control('start'),
    async remove() {
      await control('stop', '-m', 'immediate').catch(() => {});
      rmSync(folder, { recursive: true });
    },
  };
}
