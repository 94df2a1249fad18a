import type { KeyObject } from 'node:crypto';
import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import {
  type Files,
  folderOnDisk,
  readKey,
  readOrCreateKey,
  writeBundle,
  writeFiles,
} from '../../signing/index.ts';
import type { Store } from '../../store/index.ts';
import { auditsIn, type StoredAudit } from '../record/audit-store.ts';
import { AUDIT_BUNDLE, buildAuditBundle, bundleHashes } from './audit-bundle.ts';

export type SavedBundle = ReturnType<typeof saveAuditBundle>;

export const bundleFolder = (home: string, auditId: string): string => join(home, 'audits', auditId);

/** Returns the key in `file`, or else the state folder's own key, which is created on first use. */
export function auditKey(home: string, file?: string): Promise<KeyObject> {
  return file === undefined ? readOrCreateKey(join(home, 'audit.key')) : readKey(file, 'private');
}

/** Writes an audit's bundle to the state folder, all at once. A bundle that is already there is kept. */
export function saveAuditBundle(home: string, audit: StoredAudit, key: KeyObject) {
  const { files, report } = buildAuditBundle(audit, key);
  const folder = bundleFolder(home, audit.id);
  if (!existsSync(folder)) {
    const draft = `${folder}.draft`;
    rmSync(draft, { recursive: true, force: true });
    writeFiles(draft, files);
    renameSync(draft, folder);
  }
  // The hashes are those of the files on disk, which may have been signed with an earlier key.
  return { files, report, folder, ...bundleHashes((path) => readFileSync(join(folder, path))) };
}

/** Returns undefined if the bundle's folder is gone. Links in it are left out. */
export function readSavedBundle(home: string, auditId: string): Files | undefined {
  if (!existsSync(bundleFolder(home, auditId))) return undefined;
  const { entries, read } = folderOnDisk(bundleFolder(home, auditId));
  return new Map([...entries].flatMap(([path, kind]) => (kind === 'file' ? [[path, read(path)]] : [])));
}

/** Builds an audit's bundle again from the store. With the same key, it has the same hash. */
export async function exportAudit(
  store: Store,
  auditId: string,
  options: { out: string; home: string; key?: KeyObject; requireCleanSource?: boolean },
) {
  const audit = await auditsIn(store).get(auditId);
  if (!audit) throw new Error(`the audit ${auditId} is not stored`);
  const key = options.key ?? (await auditKey(options.home));
  return writeBundle(AUDIT_BUNDLE, buildAuditBundle(audit, key).files, { ...options, key });
}
