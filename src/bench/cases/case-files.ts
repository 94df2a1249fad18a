import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import {
  isFolder,
  listFolder,
  type ParsedDocument,
  readDocument,
  SIZE_LIMITS,
  warn,
} from '../../util/files/index.ts';
import { MantletError, sameName } from '../../util/index.ts';

export type CaseFile = ParsedDocument & { file: string };

const MAX_PROBLEMS = 10;
/** Many items may fail with the same message, as they do when they share one line of JSON. */
const MAX_FAILURES = 100;

export async function readCaseFile(file: string): Promise<CaseFile> {
  return { ...(await readDocument(file, SIZE_LIMITS.cases)), file };
}

/** Every file under a folder, in order, except hidden ones. */
export function filesUnder(folder: string): string[] {
  if (!isFolder(folder)) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.'))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) =>
      entry.isDirectory() ? filesUnder(join(folder, entry.name)) : join(folder, entry.name),
    );
}

/** The path of the folder `name` in `folder`, in whatever letter case it was saved. */
export function subfolder(folder: string, name: string): string {
  const exact = join(folder, name);
  if (isFolder(exact)) return exact;
  const similar = listFolder(folder).filter((entry) => sameName(entry, name));
  const [found = exact, other] = similar.map((entry) => join(folder, entry)).filter(isFolder);
  if (other) warn(folder, `both ${found} and ${other} may be its ${name}, so neither is read. Rename one.`);
  else if (found !== exact) warn(found, `this folder is read as ${name}.`);
  return other ? exact : found;
}

/** Like `flatMap`, but goes on after a MantletError, so that one error lists the problems of many files. */
export async function mapCollectingErrors<Item, Result>(
  items: Item[],
  work: (item: Item) => Result[] | Promise<Result[]>,
): Promise<Result[]> {
  const results: Result[][] = [];
  const problems = new Set<string>();
  let failures = 0;
  for (const item of items) {
    try {
      results.push(await work(item));
    } catch (error) {
      if (!(error instanceof MantletError)) throw error;
      if (problems.add(error.message).size === MAX_PROBLEMS || ++failures === MAX_FAILURES) break;
    }
  }
  if (problems.size > 0) throw new MantletError([...problems].join('\n'));
  return results.flat();
}
