import { createPublicKey } from 'node:crypto';
import type { ExportOptions, exportBundle } from '../../gate/bundle/export-bundle.ts';
import { checkEmpty, inMemory, writeFiles } from '../../signing/index.ts';
import type { Store } from '../../store/index.ts';
import { auditsIn } from '../record/audit-store.ts';
import { buildAuditBundle } from './audit-bundle.ts';
import { auditKey } from './save-bundle.ts';
import { verifyAuditBundle } from './verify-audit.ts';

/** Makes an audit's bundle again from the store. With the same key, it has the same hash. */
export async function exportAudit(
  store: Store,
  runId: string,
  { out, home, key, requireCleanSource }: ExportOptions,
): ReturnType<typeof exportBundle> {
  checkEmpty(out);
  const stored = await auditsIn(store).get(runId);
  if (!stored) throw new Error(`run ${runId} has no trace`);
  const signer = key ?? (await auditKey(home));
  const { files } = buildAuditBundle(stored, signer);
  const verification = verifyAuditBundle(inMemory(files), {
    publicKey: createPublicKey(signer),
    requireCleanSource,
  });
  if (verification.valid) writeFiles(out, files);
  return { verification, files: verification.valid ? [...files.keys()] : [], warnings: [] };
}
