import { existsSync, readdirSync } from 'node:fs';
import type { RegistryReader } from '../../audit/registry/index.ts';
import type { Store } from '../../store/index.ts';
import type { Environment } from '../../util/files/index.ts';
import { importOptional } from '../../util/index.ts';
import type { ChainFlags } from './chain/setup.ts';

/**
 * Returns the registry that `serve` shows. One that a flag or a variable names is shown even if its node is down.
 * One that was deployed from this state folder is shown only if its chain is running, or was when the server
 * started, which `isShown` tells a worker.
 */
export async function openRegistryReader(
  flags: ChainFlags,
  { store, home, environment }: { store: Store; home: string; environment: Environment },
  { isShown = false } = {},
): Promise<RegistryReader | undefined> {
  const isNamed =
    isShown || flags.rpcUrl || flags.registry || environment.MANTLET_RPC_URL || environment.MANTLET_REGISTRY;
  const wasDeployed = existsSync(home) && readdirSync(home).some((name) => /^registry-\d+\.json$/.test(name));
  async function load(): Promise<RegistryReader> {
    const { createRegistryReader, PAGE_LIMITS } = await importOptional(
      'viem',
      () => import('../../audit/registry/index.ts'),
    );
    const { openRegistry } = await import('./chain/setup.ts');
    const open = async () => (await openRegistry(flags, PAGE_LIMITS)).registry;
    if (!isNamed) await open();
    return createRegistryReader(open, store, home);
  }
  if (isNamed) return load();
  return wasDeployed ? load().catch(() => undefined) : undefined;
}
