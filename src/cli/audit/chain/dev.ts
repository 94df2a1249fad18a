import { toHex } from 'viem';
import {
  devAccount,
  REGISTRY_ROLES,
  rememberRegistry,
  withLocalRegistry,
} from '../../../audit/registry/index.ts';
import { readEnvironment } from '../../../util/files/index.ts';
import { whole } from '../../../util/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { given } from '../../flags.ts';
import { stopSignal } from '../../stop-signal.ts';
import { homeFrom } from '../../with-store.ts';
import { type ChainFlags, printChainResult } from './setup.ts';

export async function run(_args: string[], flags: ChainFlags & { port: string }): Promise<number> {
  const stopped = stopSignal().then(() => EXIT.done);
  const port = given('--port', whole(0, 65_535), flags.port);
  return withLocalRegistry(port, async (registry, { url, ended }) => {
    await rememberRegistry(homeFrom({}, await readEnvironment()), registry);
    const accounts = REGISTRY_ROLES.map((role) => {
      const account = devAccount(role);
      return { role, address: account.address, privateKey: toHex(account.getHdKey().privateKey ?? '') };
    });
    const { chainId } = registry.node;
    await printChainResult(flags, { rpcUrl: url, chainId, registry: registry.address, accounts }, [
      `Chain ${chainId} is at ${url}, and its registry at ${registry.address}.`,
      "Other commands use these accounts on it, unless you give a key. They are anvil's, and public:",
      ...accounts.map(({ role, address, privateKey }) => `  ${role.padEnd(9)}  ${address}  ${privateKey}`),
      'Next: mantlet chain listen. The chain is gone once this command ends.',
    ]);
    return Promise.race([stopped, ended.then(() => EXIT.inconclusive)]);
  });
}
