import { AUDIT_MANIFEST, verifyAuditBundle } from '../../../audit/index.ts';
import type { Folder, Verification, VerifyOptions } from '../../../signing/index.ts';
import { verifyBundle } from './verify-bundle.ts';

/** Verifies the bundle of a release or of an audit, whichever it is. */
export function verifyAnyBundle(folder: Folder, options: VerifyOptions): Verification {
  return (folder.entries.has(AUDIT_MANIFEST) ? verifyAuditBundle : verifyBundle)(folder, options);
}
