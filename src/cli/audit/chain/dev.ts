import { toHex } from 'viem';
import {
  devAccount,
  REGISTRY_ROLES,
  rememberRegistry,
  withLocalRegistry,
} from '../../../audit/registry/index.ts';
import { readEnvironment } from '../../../util/files/index.ts';
import { integerSchema } from '../../../util/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { validateFlag } from '../../flags.ts';
import { waitForStopSignal } from '../../stop-signal.ts';
import { stateFolderFrom } from '../../with-store.ts';
import { type ChainFlags, printChainResult } from './setup.ts';

export async function run(_args: string[], flags: ChainFlags & { port: string }): Promise<number> {
  const stopped = waitForStopSignal().then(() => EXIT.done);
  const port = validateFlag('--port', integerSchema(0, 65_535), flags.port);
  return withLocalRegistry(port, async (registry, { url, ended }) => {
    await rememberRegistry(stateFolderFrom({}, await readEnvironment()), registry);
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
