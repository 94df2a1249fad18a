import { realpathSync, statSync } from 'node:fs';
import { onDisk, readKey, type Verification, type VerifyOptions } from '../../../signing/index.ts';
import { isInside } from '../../../util/files/index.ts';
import { MantletError } from '../../../util/index.ts';
import { verifyBundle } from './verify-bundle.ts';

export async function verifyFolder(
  root: string,
  { keyFile, ...options }: Omit<VerifyOptions, 'publicKey'> & { keyFile?: string },
  verify = verifyBundle,
): Promise<Verification> {
  const folder = onDisk(root);
  if (
    keyFile !== undefined &&
    statSync(keyFile, { throwIfNoEntry: false })?.isFile() &&
    isInside(realpathSync(root), realpathSync(keyFile))
  ) {
    throw new MantletError(
      `${keyFile} is inside the bundle, where whoever changed the bundle could have put it.`,
      {
        hint: "Get the signer's public key by another way.",
      },
    );
  }
  return verify(folder, {
    ...options,
    publicKey: keyFile === undefined ? undefined : await readKey(keyFile, 'public'),
  });
}
