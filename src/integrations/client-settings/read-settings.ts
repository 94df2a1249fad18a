import { existsSync } from 'node:fs';
import { getNodeValue } from 'jsonc-parser';
import { isRecord, MantletError } from '../../util/index.ts';
import { readConfigText, treeOf } from './jsonc.ts';

/** A client's own settings, which Mantlet reads and never writes. */
export interface Settings {
  /** The file, or whatever else a message should name. */
  source: string;
  values: Record<string, unknown>;
}

/** As much as can be made out: a denial still counts in a file that has a slip elsewhere. */
export function parseLeniently(text: string): unknown {
  const root = treeOf('', text);
  return root && getNodeValue(root);
}

/** Undefined for a file that is missing, or that its client could not read either. */
export async function readLeniently(file: string): Promise<unknown> {
  try {
    return existsSync(file) ? parseLeniently(await readConfigText(file)) : undefined;
  } catch (error) {
    if (error instanceof MantletError) return undefined;
    throw error;
  }
}

export function recordOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export async function readSettings(file: string): Promise<Settings> {
  return { source: file, values: recordOf(await readLeniently(file)) };
}
