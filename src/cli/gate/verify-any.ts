import { AUDIT_MANIFEST } from '../../audit/bundle/audit-bundle.ts';
import { verifyAuditBundle } from '../../audit/bundle/verify-audit.ts';
import { verifyBundle } from '../../gate/bundle/verify/verify-bundle.ts';
import type { Folder } from '../../signing/folder.ts';
import type { Verification, VerifyOptions } from '../../signing/verification.ts';

/** Verifies the bundle of a release or of an audit, whichever it is. */
export function verifyAnyBundle(folder: Folder, options: VerifyOptions): Verification {
  return (folder.entries.has(AUDIT_MANIFEST) ? verifyAuditBundle : verifyBundle)(folder, options);
}
