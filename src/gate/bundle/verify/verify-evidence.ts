import { realpathSync, statSync } from 'node:fs';
import { AUDIT_BUNDLE, type AuditVerification } from '../../../audit/index.ts';
import {
  type Folder,
  folderOnDisk,
  readKey,
  type VerifyOptions,
  verifyBundle,
} from '../../../signing/index.ts';
import { isInside } from '../../../util/files/index.ts';
import { MantletError } from '../../../util/index.ts';
import { RELEASE_BUNDLE, type ReleaseVerification } from './release-bundle.ts';

export type EvidenceVerification = ReleaseVerification & AuditVerification;

/** Verifies the bundle of a release or of an audit, whichever it is. */
export function verifyEvidence(folder: Folder, options: VerifyOptions): EvidenceVerification {
  return folder.entries.has(AUDIT_BUNDLE.manifestPath)
    ? verifyBundle(AUDIT_BUNDLE, folder, options)
    : verifyBundle(RELEASE_BUNDLE, folder, options);
}

export async function verifyEvidenceFolder(
  root: string,
  keyFile: string | undefined,
  options: VerifyOptions,
): Promise<EvidenceVerification> {
  const folder = folderOnDisk(root);
  if (keyFile === undefined) return verifyEvidence(folder, options);
  const isKeyFile = statSync(keyFile, { throwIfNoEntry: false })?.isFile();
  if (isKeyFile && isInside(realpathSync(root), realpathSync(keyFile)))
    throw new MantletError(`${keyFile} is inside the bundle, where anyone could have replaced it.`, {
      hint: "Get the signer's public key separately.",
    });
  return verifyEvidence(folder, { ...options, publicKey: await readKey(keyFile, 'public') });
}
