import { join } from 'node:path';
import { type Document, isFolder, namesIn, readDocument, SIZE_LIMITS, warn } from '../../util/files/index.ts';
import { MantletError, sameName } from '../../util/index.ts';

export type CaseFile = Document & { file: string };

/** `name` in `folder`, in whatever letter case it was saved. */
export function subfolder(folder: string, name: string): string {
  const exact = join(folder, name);
  if (isFolder(exact)) return exact;
  const [found = exact, twin] = namesIn(folder)
    .filter((each) => sameName(each, name))
    .map((each) => join(folder, each))
    .filter(isFolder);
  if (twin !== undefined) {
    warn(folder, `both ${found} and ${twin} may be its ${name}, so neither is read. Rename one.`);
    return exact;
  }
  if (found !== exact) warn(found, `this folder is read as ${name}.`);
  return found;
}

const MOST_PROBLEMS = 10;
/** Many items may fail with one message, as they do on one line of JSON. */
const MOST_FAILURES = 100;

/** Does all the work that it can, so that one error lists the problems of many files. */
export async function collect<Item, Result>(
  items: Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const problems = new Set<string>();
  let failures = 0;
  for (const item of items) {
    try {
      results.push(await work(item));
    } catch (error) {
      if (!(error instanceof MantletError)) throw error;
      if (problems.add(error.message).size === MOST_PROBLEMS || ++failures === MOST_FAILURES) break;
    }
  }
  if (problems.size > 0) throw new MantletError([...problems].join('\n'));
  return results;
}

export async function readCaseFile(file: string): Promise<CaseFile> {
  return { ...(await readDocument(file, SIZE_LIMITS.cases)), file };
}
