import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { z } from 'zod';

const entrySchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('folder'), mode: z.number() }),
  z.object({ kind: z.literal('file'), mode: z.number(), digest: z.string() }),
  z.object({ kind: z.literal('link'), target: z.string() }),
]);
export const folderTreeSchema = z.array(z.tuple([z.string(), entrySchema]));
type Entry = z.infer<typeof entrySchema>;

/** The entries of a folder by their path from its root, parents first. */
type Tree = Map<string, Entry>;

/** Symbolic links are recorded and never followed. */
export async function readTree(
  root: string,
  skip: (path: string, name: string) => boolean,
  digestOf: (bytes: Buffer) => Promise<string> | string,
): Promise<Tree> {
  const entries: Tree = new Map();
  const visit = async (folder: string): Promise<void> => {
    for (const name of await fs.readdir(folder)) {
      const path = join(folder, name);
      if (skip(path, name)) continue;
      const stats = await fs.lstat(path);
      const key = relative(root, path);
      if (stats.isSymbolicLink()) entries.set(key, { kind: 'link', target: await fs.readlink(path) });
      else if (stats.isFile())
        entries.set(key, { kind: 'file', mode: stats.mode, digest: await digestOf(await fs.readFile(path)) });
      else if (stats.isDirectory()) {
        entries.set(key, { kind: 'folder', mode: stats.mode });
        await visit(path);
      }
    }
  };
  await visit(root);
  return entries;
}

type Load = (digest: string) => Promise<Buffer>;

const isFolder = (entry: Entry | undefined): boolean => entry?.kind === 'folder';
const remove = (path: string): Promise<void> => fs.rm(path, { recursive: true, force: true });

/** A new folder stays writable until its contents are in it. */
async function createEntry(path: string, entry: Entry, load: Load): Promise<void> {
  if (entry.kind === 'link') return fs.symlink(entry.target, path);
  if (entry.kind === 'folder') return fs.mkdir(path, entry.mode | 0o700);
  await fs.writeFile(path, await load(entry.digest), { mode: 0o600 });
  await fs.chmod(path, entry.mode);
}

/**
 * Turns the tree that is `present` into the `wanted` one. New entries are first written under temporary names, so a
 * full disk or a missing copy leaves the folder as it was.
 */
export async function writeTree(root: string, present: Tree, wanted: Tree, load: Load): Promise<void> {
  const changed = [...wanted].filter(
    ([key, entry]) => JSON.stringify(present.get(key)) !== JSON.stringify(entry),
  );
  const newFolders = new Map<string, string>();
  const drafts = new Map<string, string>();
  const originalModes = new Map<string, number>();
  try {
    for (const [key, entry] of changed) {
      const [path, old] = [join(root, key), present.get(key)];
      if (old?.kind === 'folder' && entry.kind === 'folder') {
        await fs.chmod(path, old.mode | 0o700);
        originalModes.set(path, old.mode);
        continue;
      }
      const parent = newFolders.get(dirname(key));
      const draft = parent ? join(parent, basename(key)) : join(dirname(path), `.${randomUUID()}.draft`);
      if (!parent) drafts.set(draft, path);
      if (isFolder(entry)) newFolders.set(key, draft);
      await createEntry(draft, entry, load);
    }
    for (const [key, entry] of [...present].reverse()) {
      // A rename can replace a file or a link with another, but not where either side is a folder.
      if (!wanted.has(key) || isFolder(entry) !== isFolder(wanted.get(key))) await remove(join(root, key));
    }
    for (const [draft, path] of drafts) await fs.rename(draft, path);
  } catch (error) {
    await Promise.allSettled([...drafts.keys()].map(remove));
    await Promise.allSettled([...originalModes].map(([path, mode]) => fs.chmod(path, mode)));
    throw error;
  }
  for (const [key, entry] of changed.toReversed())
    if (entry.kind === 'folder') await fs.chmod(join(root, key), entry.mode);
}
