import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { replaceFile } from '../../util/files/index.ts';
import { MantletError, messageOf, parseJson } from '../../util/index.ts';

export interface DownloadOptions {
  /** Mantlet's state folder. */
  home: string;
  /** Stands in for https://raw.githubusercontent.com. */
  mirror?: string;
  onDownload?(url: string): void;
}

/** Finds a dataset's file by its path in the dataset, and returns its path on this machine. */
export type Locate = (path: string) => Promise<string>;

async function fetchJsonText(url: string): Promise<string> {
  const response = await fetch(url, { signal: AbortSignal.timeout(120_000) });
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  const text = await response.text();
  if (!parseJson(text).ok) throw new Error('the reply is not JSON');
  return text;
}

/** Files of a GitHub repository, each downloaded once into the state folder. */
export function fromRepository(repository: string, { home, mirror, onDownload }: DownloadOptions): Locate {
  return async (path) => {
    const file = join(home, 'data', repository, path);
    if (existsSync(file)) return file;
    const url = `${(mirror || 'https://raw.githubusercontent.com').replace(/\/$/, '')}/${repository}/main/${path}`;
    onDownload?.(url);
    const text = await fetchJsonText(url).catch((cause: Error) => {
      throw new MantletError(`Could not download ${url}: ${messageOf(cause.cause ?? cause)}.`, {
        hint: `Clone https://github.com/${repository} and give its folder as the suite.`,
        cause,
      });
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
