import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Address, getAddress, isAddress, parseEther } from 'viem';
import { z } from 'zod';
import { formatVersionSchema, readYaml, replaceFile } from '../../util/files/index.ts';
import type { Registry, RegistryTerms } from './registry.ts';

const DAY = 86_400;

export const DEFAULT_TERMS: Omit<RegistryTerms, 'treasury'> = {
  serviceFee: parseEther('0.01'),
  minimumBond: parseEther('1'),
  slashBps: 5000,
  withdrawalDelay: 7 * DAY,
  appealPeriod: 7 * DAY,
  responsePeriod: 14 * DAY,
};

export const chainAddressSchema = z
  .string()
  .trim()
  .refine((text) => isAddress(text), 'expected an address: 0x and 40 hex digits, with a valid checksum')
  .transform((text) => getAddress(text));

const fileOf = (home: string, chainId: number): string => join(home, `registry-${chainId}.json`);

/** Saves the registry's address, so that later commands need no --registry. The node's URL may hold a key, and is not saved. */
export async function rememberRegistry(home: string, { node, address }: Registry): Promise<void> {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  await replaceFile(fileOf(home, node.chainId), [`${JSON.stringify({ format: 1, registry: address })}\n`]);
}

export async function rememberedRegistry(home: string, chainId: number): Promise<Address | undefined> {
  const file = fileOf(home, chainId);
  const schema = z.object({ format: formatVersionSchema, registry: chainAddressSchema });
  return existsSync(file) ? (await readYaml(file, schema)).registry : undefined;
}
