import { verifyEvidenceFolder } from '../../gate/index.ts';
import { EXIT } from '../exit-codes.ts';
import { print, printJson } from '../terminal.ts';
import { renderVerification } from './render/verification.ts';

interface VerifyFlags {
  publicKey?: string;
  requireCleanSource?: boolean;
  requirePass?: boolean;
  json?: boolean;
}

export async function run([folder = '']: string[], flags: VerifyFlags): Promise<number> {
  const { publicKey, json, ...options } = flags;
  const verification = await verifyEvidenceFolder(folder, publicKey, options);
  await (json ? printJson(verification) : print(...renderVerification(verification)));
  return verification.valid ? EXIT.done : EXIT.finding;
}
