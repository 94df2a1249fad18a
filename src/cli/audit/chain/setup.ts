import { type LocalAccount, parseEther } from 'viem';
import { z } from 'zod';
import {
  chainAddressSchema,
  connectToNode,
  devAccount,
  type NodeLimits,
  Registry,
  type RegistryRole,
  readAccount,
  rememberedRegistry,
} from '../../../audit/registry/index.ts';
import { readEnvironment } from '../../../util/files/index.ts';
import { httpUrlSchema, integerSchema, MantletError } from '../../../util/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { validateFlag } from '../../flags.ts';
import { print, printableText, printJson } from '../../terminal.ts';
import { stateFolderFrom } from '../../with-store.ts';

export interface ChainFlags {
  rpcUrl?: string;
  registry?: string;
  keystore?: string;
  home?: string;
  json?: boolean;
}

const SECONDS_IN: Record<string, number> = { '': 1, s: 1, m: 60, h: 3600, d: 86_400 };

export const etherSchema = z
  .string()
  .regex(/^\d{1,18}(?:\.\d{1,18})?(?: ?eth(?:er)?)?$/i, 'expected ETH, such as 1.01')
  .transform((text) => parseEther(text.replace(/[^\d.]/g, '')));

/** Parses a duration into seconds. */
export const chainDurationSchema = z
  .string()
  .regex(/^\d{1,9}(?:\.\d+)?[smhd]?$/, 'expected a time such as 30s, 10m, 12h or 7d')
  .transform((text) => Number.parseFloat(text) * (SECONDS_IN[text.replace(/[\d.]/g, '')] ?? 1));

export const parseRegistryId = (name: 'token' | 'audit', text?: string) =>
  validateFlag(name, integerSchema(1, 2 ** 48), text);

export async function openNode(flags: ChainFlags, limits?: NodeLimits) {
  const environment = await readEnvironment();
  const address = flags.rpcUrl ?? (environment.MANTLET_RPC_URL || 'http://127.0.0.1:8545');
  const node = await connectToNode(
    validateFlag(flags.rpcUrl ? '--rpc-url' : 'MANTLET_RPC_URL', httpUrlSchema, address),
    limits,
  );
  /** Returns the user's account, or else on the local chain anvil's account for the role. */
  async function signer(role: RegistryRole): Promise<LocalAccount> {
    const account = (await readAccount(environment, flags.keystore)) ?? (node.isDev && devAccount(role));
    if (account) return account;
    throw new MantletError(`This needs the ${role}'s key.`, {
      hint: 'Set MANTLET_PRIVATE_KEY, or give --keystore and set MANTLET_KEYSTORE_PASSWORD.',
    });
  }
  return { node, environment, home: stateFolderFrom({ home: flags.home }, environment), signer };
}

export async function openRegistry(flags: ChainFlags, limits?: NodeLimits) {
  const connection = await openNode(flags, limits);
  const { node, home, environment } = connection;
  const named = flags.registry ?? (environment.MANTLET_REGISTRY || undefined);
  const address = named
    ? validateFlag(flags.registry ? '--registry' : 'MANTLET_REGISTRY', chainAddressSchema, named)
    : await rememberedRegistry(home, node.chainId);
  if (address) return { ...connection, registry: await Registry.at(node, address) };
  throw new MantletError(`No registry is known on chain ${node.chainId}.`, {
    hint: 'Give --registry, set MANTLET_REGISTRY, or run: mantlet chain deploy',
  });
}

export async function printChainResult({ json }: ChainFlags, result: object, lines: string[]) {
  await (json ? printJson(result) : print(...lines.map(printableText)));
  return EXIT.done;
}
