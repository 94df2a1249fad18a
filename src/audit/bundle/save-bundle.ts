import type { KeyObject } from 'node:crypto';
import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKSUMS, type Files, onDisk, ownKey, readKey, writeFiles } from '../../signing/index.ts';
import { sha256 } from '../../util/index.ts';
import { AUDIT_ARTIFACTS, type AuditBundle, evidenceHashOf } from './audit-bundle.ts';

export const bundleFolder = (home: string, runId: string): string => join(home, 'audits', runId);

/** The key in `file`, or else the state folder's own, which is made on first use. */
export function auditKey(home: string, file?: string): Promise<KeyObject> {
  return file === undefined ? ownKey(join(home, 'audit.key')) : readKey(file, 'private');
}

/** The folder appears whole or not at all, and one that is there is kept. */
export function saveBundle(folder: string, files: Files): void {
  if (existsSync(folder)) return;
  const draft = `${folder}.draft`;
  rmSync(draft, { recursive: true, force: true });
  writeFiles(draft, files);
  renameSync(draft, folder);
}

export function savedHashes(folder: string): Pick<AuditBundle, 'evidenceHash' | 'reportHash'> {
  const read = (file: string): Buffer => readFileSync(join(folder, file));
  return { evidenceHash: evidenceHashOf(read(CHECKSUMS)), reportHash: sha256(read(AUDIT_ARTIFACTS.report)) };
}

/** Undefined if the folder is gone. Links in it are left out. */
export function savedFiles(folder: string): Files | undefined {
  if (!existsSync(folder)) return undefined;
  const { entries, read } = onDisk(folder);
  return new Map([...entries].flatMap(([path, kind]) => (kind === 'file' ? [[path, read(path)]] : [])));
}
