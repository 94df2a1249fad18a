import { type LocalAccount, parseEther } from 'viem';
import { z } from 'zod';
import {
  addressSchema,
  connect,
  DEV_PORT,
  devAccount,
  type Node,
  Registry,
  type Role,
  readAccount,
  rememberedRegistry,
} from '../../../audit/registry/index.ts';
import { type Environment, readEnvironment } from '../../../util/files/index.ts';
import { MantletError, url, whole } from '../../../util/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { given } from '../../flags.ts';
import { print, printJson, safe } from '../../terminal.ts';
import { homeFrom } from '../../with-store.ts';

export interface ChainFlags {
  rpcUrl?: string;
  registry?: string;
  keystore?: string;
  home?: string;
  json?: boolean;
}

const SECONDS_IN: Record<string, number> = { '': 1, s: 1, m: 60, h: 3600, d: 86_400 };

export const ether = z
  .string()
  .regex(/^\d{1,18}(?:\.\d{1,18})?(?: ?eth(?:er)?)?$/i, 'expected ETH, such as 1.01')
  .transform((text) => parseEther(text.replace(/[^\d.]/g, '')));

export const seconds = z
  .string()
  .regex(/^\d{1,9}(?:\.\d+)?[smhd]?$/, 'expected a time such as 30s, 10m, 12h or 7d')
  .transform((text) => Number.parseFloat(text) * (SECONDS_IN[text.replace(/[\d.]/g, '')] ?? 1));

export const idOf = (name: 'token' | 'audit', text: string | undefined): number =>
  given(name, whole(1, 2 ** 48), text);

export interface Place {
  node: Node;
  home: string;
  environment: Environment;
  /** The user's key, or on the local chain anvil's account for this role. */
  signer(role: Role): Promise<LocalAccount>;
}

export async function openNode(flags: ChainFlags): Promise<Place> {
  const environment = await readEnvironment();
  const address = flags.rpcUrl ?? (environment.MANTLET_RPC_URL || `http://127.0.0.1:${DEV_PORT}`);
  const node = await connect(given(flags.rpcUrl ? '--rpc-url' : 'MANTLET_RPC_URL', url, address));
  async function signer(role: Role): Promise<LocalAccount> {
    const account = (await readAccount(environment, flags.keystore)) ?? (node.isDev && devAccount(role));
    if (account) return account;
    throw new MantletError(`This needs the ${role}'s key.`, {
      hint: 'Set MANTLET_PRIVATE_KEY, or give --keystore and set MANTLET_KEYSTORE_PASSWORD.',
    });
  }
  return { node, environment, home: homeFrom({ home: flags.home }, environment), signer };
}

export async function openRegistry(flags: ChainFlags): Promise<Place & { registry: Registry }> {
  const place = await openNode(flags);
  const { node, home, environment } = place;
  const named = flags.registry ?? (environment.MANTLET_REGISTRY || undefined);
  const address = named
    ? given(flags.registry ? '--registry' : 'MANTLET_REGISTRY', addressSchema, named)
    : await rememberedRegistry(home, node.chainId);
  if (address) return { ...place, registry: await Registry.at(node, address) };
  throw new MantletError(`No registry is known on chain ${node.chainId}.`, {
    hint: 'Give --registry, set MANTLET_REGISTRY, or run: mantlet chain deploy',
  });
}

export async function tell({ json }: ChainFlags, facts: object, ...lines: string[]): Promise<number> {
  await (json ? printJson(facts) : print(...lines.map(safe)));
  return EXIT.done;
}
