import { existsSync, readdirSync } from 'node:fs';
import type { Directory } from '../../audit/registry/index.ts';
import type { Store } from '../../store/index.ts';
import type { Environment } from '../../util/files/index.ts';
import { importOptional } from '../../util/index.ts';
import type { ChainFlags } from './chain/setup.ts';

/**
 * The registry that a flag or a variable names, whether or not its node is up. Otherwise the one that was deployed from
 * this state folder, but only while the local chain runs.
 */
export async function openDirectory(
  flags: ChainFlags,
  place: { store: Store; home: string; environment: Environment },
): Promise<Directory | undefined> {
  const { home, environment } = place;
  const isNamed =
    flags.rpcUrl || flags.registry || environment.MANTLET_RPC_URL || environment.MANTLET_REGISTRY;
  const wasDeployed = existsSync(home) && readdirSync(home).some((name) => /^registry-\d+\.json$/.test(name));
  if (!isNamed && !wasDeployed) return undefined;
  async function load(): Promise<Directory> {
    const { directoryOf } = await importOptional('viem', () => import('../../audit/registry/reader.ts'));
    const { openRegistry } = await import('./chain/setup.ts');
    if (!isNamed) await openRegistry(flags);
    return directoryOf(async () => (await openRegistry(flags)).registry, place);
  }
  return isNamed ? load() : load().catch(() => undefined);
}
