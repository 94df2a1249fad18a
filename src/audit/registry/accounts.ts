import type { Hex, LocalAccount } from 'viem';
import { mnemonicToAccount, privateKeyToAccount } from 'viem/accounts';
import type { Environment } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';
import { readKeystore } from './keystore.ts';

/** In the order of anvil's accounts. */
export const REGISTRY_ROLES = ['operator', 'developer', 'arbiter'] as const;
export type RegistryRole = (typeof REGISTRY_ROLES)[number];

/** Anvil's accounts come from this phrase, which is public. */
const DEV_MNEMONIC = `${'test '.repeat(11)}junk`;

export const devAccount = (role: RegistryRole) =>
  mnemonicToAccount(DEV_MNEMONIC, { addressIndex: REGISTRY_ROLES.indexOf(role) });

/** Returns undefined if no key is given. No flag takes a key, since any user can read a command line. */
export async function readAccount(
  environment: Environment,
  keystore = environment.MANTLET_KEYSTORE,
): Promise<LocalAccount | undefined> {
  if (keystore)
    return privateKeyToAccount(await readKeystore(keystore, environment.MANTLET_KEYSTORE_PASSWORD ?? ''));
  const key = environment.MANTLET_PRIVATE_KEY?.trim();
  if (!key) return undefined;
  try {
    return privateKeyToAccount(key.replace(/^(?:0x)?/i, '0x') as Hex);
  } catch {
    throw new MantletError('MANTLET_PRIVATE_KEY is not a private key.', {
      hint: 'It is 64 hex digits, with or without 0x.',
    });
  }
}
