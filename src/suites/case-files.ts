import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { MantletError } from '../core/errors.ts';
import { isFolder } from '../input/read-file.ts';
import { type Document, readDocument } from '../input/read-yaml.ts';
import { filesUnder } from './scenarios/template.ts';

export type CaseFile = Document & { file: string };

function isCaseFile(path: string): boolean {
  return /\.(?:json|ya?ml)$/i.test(path) && !/^(?:\.|(?:schema|mantlet|pricing)\.)/i.test(basename(path));
}

export function caseFilesIn(folder: string): string[] {
  return isFolder(folder) ? filesUnder(folder).filter(isCaseFile) : [];
}

/** A folder with `tasks`, `attacks` or `cases` may hold other files of its own, which are then left alone. */
export function filesOfSuite(folder: string): string[] {
  const nested = ['tasks', 'attacks', 'cases'].flatMap((name) => caseFilesIn(join(folder, name)));
  if (nested.length > 0) return nested;
  return readdirSync(folder)
    .sort()
    .map((name) => join(folder, name))
    .filter(isCaseFile);
}

const MOST_PROBLEMS = 10;

/** Does all the work that it can, so that one error lists the problems of many files. */
export async function collect<Item, Result>(
  items: Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const problems = new Set<string>();
  for (const item of items) {
    try {
      results.push(await work(item));
    } catch (error) {
      if (!(error instanceof MantletError)) throw error;
      if (problems.add(error.message).size === MOST_PROBLEMS) break;
    }
  }
  if (problems.size > 0) throw new MantletError([...problems].join('\n'));
  return results;
}

export async function readCaseFile(file: string): Promise<CaseFile> {
  return { ...(await readDocument(file, { megabytes: 100 })), file };
}
