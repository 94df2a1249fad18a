import { existsSync, statSync } from 'node:fs';
import { getNodeValue } from 'jsonc-parser';
import { MantletError, recordOrEmpty } from '../../util/index.ts';
import { parseTolerantly, readSettingsText } from './jsonc.ts';

/** Settings of a client that Mantlet only reads. */
export interface ClientSettings {
  /** The file, or whatever else a message should name. */
  source: string;
  values: Record<string, unknown>;
}

export const listOrEmpty = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

export const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

/** Reads as much as it can, so that a denial still counts in a file with a syntax error elsewhere. */
export function parseLeniently(text: string): unknown {
  const root = parseTolerantly('', text);
  return root && getNodeValue(root);
}

/** Returns undefined for a file that is missing, or that its client could not read either. */
export async function readLeniently(file: string): Promise<unknown> {
  try {
    // A repository can make it a link to a pipe, which would never end.
    return isFile(file) ? parseLeniently(await readSettingsText(file)) : undefined;
  } catch (error) {
    if (!(error instanceof MantletError)) throw error;
  }
}

export async function readClientSettings(file: string): Promise<ClientSettings> {
  return { source: file, values: recordOrEmpty(await readLeniently(file)) };
}

export const readAllSettings = (files: string[]): Promise<ClientSettings[]> =>
  Promise.all(files.map(readClientSettings));
