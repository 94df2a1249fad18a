import { lstat, mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { RollbackHook } from '../../guard/index.ts';
import { explainDiskFull, sha256 } from '../../util/index.ts';
import { folderTreeSchema, readTree, writeTree } from './folder-tree.ts';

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

/** Rolls back a folder. Each version of a file is stored once, so later checkpoints cost little space. */
export function folderRollback(folder: string, options: FolderRollbackOptions = {}): FolderRollback {
  const { tools = [], ignore = ['.git', 'node_modules'] } = options;
  const root = resolve(folder);
  let storage = options.storage === undefined ? undefined : resolve(options.storage);
  const skip = (path: string, name: string): boolean =>
    path === storage || name === '.mantlet' || ignore.includes(name);

  async function save(bytes: Buffer): Promise<string> {
    const digest = sha256(bytes);
    const path = join(storage ?? '', digest);
    const existing = await lstat(path).catch(() => undefined);
    if (existing?.size === bytes.length) return digest;
    await writeFile(path, bytes, { mode: 0o600 }).catch(async (error) => {
      await rm(path, { force: true });
      throw explainDiskFull(error, dirname(path)) ?? error;
    });
    return digest;
  }

  async function load(digest: string): Promise<Buffer> {
    if (storage === undefined || !/^[\da-f]{64}$/.test(digest)) throw new Error('the saved copies are gone');
    const bytes = await readFile(join(storage, digest));
    if (sha256(bytes) !== digest) throw new Error('a saved copy was changed');
    return bytes;
  }

  return {
    name: `folder ${folder}`,
    undoes: ({ tool }) => tools.includes(tool),

    async snapshot() {
      storage ??= await mkdtemp(join(tmpdir(), 'mantlet-rollback-'));
      await mkdir(storage, { recursive: true });
      return save(Buffer.from(JSON.stringify([...(await readTree(root, skip, save))])));
    },

    async restore(handle) {
      const saved = new Map(folderTreeSchema.parse(JSON.parse((await load(handle)).toString())));
      await mkdir(root, { recursive: true });
      await writeTree(root, await readTree(root, skip, sha256), saved, load).catch((error) => {
        throw explainDiskFull(error, root) ?? error;
      });
    },

    async dispose() {
      if (storage === undefined || options.storage !== undefined) return;
      await rm(storage, { recursive: true, force: true });
      storage = undefined;
    },
  };
}
