import { createHash } from 'node:crypto';
import {
  chmod,
  lstat,
  mkdir,
  mkdtemp,
  readdir,
  readFile,
  readlink,
  rm,
  symlink,
  writeFile,
} from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { z } from 'zod';
import type { RollbackHook } from '../../guard/correct/hooks.ts';

export interface FolderRollbackOptions {
  /** The tools whose effects lie wholly in this folder. */
  tools?: string[];
  /** Names that are neither saved nor touched, at any depth. The default is `.git` and `node_modules`. */
  ignore?: string[];
  /** Where copies are kept. The default is a new temporary folder, which lasts until `dispose`. */
  storage?: string;
}

export interface FolderRollback extends RollbackHook {
  /** Deletes the temporary copies. A `storage` folder that you named is left alone. */
  dispose(): Promise<void>;
}

const entrySchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('folder'), mode: z.number() }),
  z.object({ kind: z.literal('file'), mode: z.number(), digest: z.string() }),
  z.object({ kind: z.literal('link'), target: z.string() }),
]);
const manifestSchema = z.array(z.tuple([z.string(), entrySchema]));
type Entry = z.infer<typeof entrySchema>;

const digestOf = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('hex');

/** Lists a tree, parents first. Symbolic links are recorded and never followed. */
async function survey(
  root: string,
  skip: (path: string, name: string) => boolean,
  keep: (bytes: Buffer) => Promise<string> | string,
): Promise<Map<string, Entry>> {
  const entries = new Map<string, Entry>();
  const visit = async (folder: string): Promise<void> => {
    for (const name of await readdir(folder)) {
      const path = join(folder, name);
      if (skip(path, name)) continue;
      const stats = await lstat(path);
      const key = relative(root, path);
      if (stats.isSymbolicLink()) entries.set(key, { kind: 'link', target: await readlink(path) });
      else if (stats.isFile())
        entries.set(key, { kind: 'file', mode: stats.mode, digest: await keep(await readFile(path)) });
      else if (stats.isDirectory()) {
        entries.set(key, { kind: 'folder', mode: stats.mode });
        await visit(path);
      }
    }
  };
  await visit(root);
  return entries;
}

/** Rolls back a folder. Each version of a file is stored once, so later checkpoints cost little space. */
export function folderRollback(folder: string, options: FolderRollbackOptions = {}): FolderRollback {
  const { tools = [], ignore = ['.git', 'node_modules'] } = options;
  const root = resolve(folder);
  let storage = options.storage === undefined ? undefined : resolve(options.storage);
  const skip = (path: string, name: string): boolean =>
    path === storage || name === '.mantlet' || ignore.includes(name);

  async function save(bytes: Buffer): Promise<string> {
    const digest = digestOf(bytes);
    const path = join(storage ?? '', digest);
    const existing = await lstat(path).catch(() => undefined);
    if (existing?.size !== bytes.length) await writeFile(path, bytes, { mode: 0o600 });
    return digest;
  }

  async function load(digest: string): Promise<Buffer> {
    if (storage === undefined || !/^[\da-f]{64}$/.test(digest)) throw new Error('its copies are gone');
    const bytes = await readFile(join(storage, digest));
    if (digestOf(bytes) !== digest) throw new Error('a saved copy was changed');
    return bytes;
  }

  return {
    name: `folder ${folder}`,
    undoes: ({ tool }) => tools.includes(tool),

    async snapshot() {
      storage ??= await mkdtemp(join(tmpdir(), 'mantlet-rollback-'));
      await mkdir(storage, { recursive: true });
      return save(Buffer.from(JSON.stringify([...(await survey(root, skip, save))])));
    },

    async restore(handle) {
      const saved = new Map(manifestSchema.parse(JSON.parse((await load(handle)).toString())));
      await mkdir(root, { recursive: true });
      const present = await survey(root, skip, digestOf);
      const isSame = (key: string): boolean =>
        JSON.stringify(present.get(key)) === JSON.stringify(saved.get(key));
      const changed = [...saved].filter(([key]) => !isSame(key));
      // Nothing is deleted until every copy that is needed has been found whole.
      for (const [, entry] of changed) if (entry.kind === 'file') await load(entry.digest);

      for (const [key, { kind }] of [...present].reverse()) {
        const stays = isSame(key) || (kind === 'folder' && saved.get(key)?.kind === 'folder');
        if (!stays) await rm(join(root, key), { recursive: true, force: true });
      }
      for (const [key, entry] of changed) {
        const path = join(root, key);
        if (entry.kind === 'link') await symlink(entry.target, path);
        else {
          await (entry.kind === 'file'
            ? writeFile(path, await load(entry.digest))
            : mkdir(path, { recursive: true }));
          await chmod(path, entry.mode);
        }
      }
    },

    async dispose() {
      if (storage === undefined || options.storage !== undefined) return;
      await rm(storage, { recursive: true, force: true });
      storage = undefined;
    },
  };
}
