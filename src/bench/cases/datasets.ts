import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { z } from 'zod';
import { replaceFile, validateFile } from '../../util/files/index.ts';
import { MantletError, messageOf, parseJson } from '../../util/index.ts';
import { readCaseFile } from './case-files.ts';

export interface DatasetOptions {
  /** Mantlet's state folder. */
  home: string;
  /** Replaces https://raw.githubusercontent.com. */
  mirror?: string;
  onDownload?(url: string): void;
}

/** Takes a file's path in a dataset, and returns its path on this machine. */
export type DatasetLocator = (path: string) => string | Promise<string>;

const DOWNLOAD_TIMEOUT_MS = 120_000;

export async function readDataset<T>(file: string, schema: z.ZodType<T>): Promise<T> {
  const { value, locate } = await readCaseFile(file);
  return validateFile(schema, value, { locate });
}

/** This uses `fetch`, because a download needs redirects and compression, and carries no credential. */
async function fetchJsonText(url: string): Promise<string> {
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  const text = await response.text();
  if (!parseJson(text).ok) throw new Error('the reply is not JSON');
  return text;
}

/** Locates the files of a GitHub repository, and downloads each into the state folder on first use. */
export function inRepository(repository: string, options: DatasetOptions): DatasetLocator {
  const { home, mirror, onDownload } = options;
  return async (path) => {
    const file = join(home, 'data', repository, path);
    if (existsSync(file)) return file;
    const url = `${(mirror || 'https://raw.githubusercontent.com').replace(/\/$/, '')}/${repository}/main/${path}`;
    onDownload?.(url);
    const text = await fetchJsonText(url).catch((cause: Error) => {
      const reason = messageOf(cause.cause ?? cause);
      const hint = `Clone https://github.com/${repository} and give its folder as the suite.`;
      throw new MantletError(`Could not download ${url}: ${reason}.`, { hint, cause });
    });
    await mkdir(dirname(file), { recursive: true });
    await replaceFile(file, [text]);
    return file;
  };
}

/** The first of these files that exists, gzipped or not. */
export function firstFile(...candidates: string[]): string | undefined {
  return candidates.flatMap((file) => [file, `${file}.gz`]).find((file) => existsSync(file));
}

/** Locates a dataset's other files beside `file`, or one folder up as in the dataset's repository. */
export const besideFile = (file: string) => (path: string) => {
  const found = firstFile(join(dirname(file), path), join(dirname(file), '..', path));
  if (found) return found;
  throw new MantletError(`${file} needs ${path}, which is not beside it.`, {
    hint: 'Copy the whole dataset.',
  });
};
