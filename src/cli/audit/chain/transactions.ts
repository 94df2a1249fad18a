import { formatEther } from 'viem';
import { z } from 'zod';
import { agentNameSchema } from '../../../audit/index.ts';
import { chainAddressSchema, stakeAgent, withdrawFunds } from '../../../audit/registry/index.ts';
import { enumSchema } from '../../../util/index.ts';
import { validateFlag } from '../../flags.ts';
import { type ChainFlags, etherSchema, openRegistry, parseRegistryId, printChainResult } from './setup.ts';

const hasValidPin = (url: string): boolean => !/#sha256/i.test(url) || /#sha256=[\da-f]{64}$/i.test(url);
const manifestUrlSchema = z
  .url({ protocol: /^https?$/, error: 'expected the URL at which the manifest is published' })
  .refine(hasValidPin, 'a pin is #sha256= and 64 hex digits');

/** A name or a URL that could never pass an audit is rejected here, before it costs a fee. */
export async function runStake([name, url]: string[], flags: ChainFlags & { value?: string }) {
  const request = {
    name: validateFlag('name', agentNameSchema, name),
    manifestUrl: validateFlag('manifest-url', manifestUrlSchema, url),
    value: validateFlag('--value', etherSchema.optional(), flags.value),
  };
  const { registry, signer } = await openRegistry(flags);
  const staked = await stakeAgent(registry, await signer('developer'), request);
  const value = formatEther(staked.value);
  return printChainResult(flags, { ...staked, value }, [
    `Paid ${value} ETH for audit ${staked.auditId} of token ${staked.tokenId}, in ${staked.transaction}.`,
    `Follow it with: mantlet chain status ${staked.tokenId}`,
  ]);
}

export async function runAppeal([token, audit]: string[], flags: ChainFlags & { grounds: string }) {
  const [tokenId, auditId] = [parseRegistryId('token', token), parseRegistryId('audit', audit)];
  const { registry, signer } = await openRegistry(flags);
  const args = [BigInt(tokenId), BigInt(auditId), flags.grounds] as const;
  const { transaction } = await registry.send(await signer('developer'), 'appeal', args);
  const line = `Appealed audit ${auditId} of token ${tokenId}, in ${transaction}.`;
  return printChainResult(flags, { tokenId, auditId, transaction }, [line]);
}

export async function runResolve([token, audit, ruling]: string[], flags: ChainFlags) {
  const [tokenId, auditId] = [parseRegistryId('token', token), parseRegistryId('audit', audit)];
  const overturned = validateFlag('ruling', enumSchema('overturn', 'confirm'), ruling) === 'overturn';
  const { registry, signer } = await openRegistry(flags);
  const args = [BigInt(tokenId), BigInt(auditId), overturned] as const;
  const { transaction } = await registry.send(await signer('arbiter'), 'resolveAppeal', args);
  const outcome = overturned ? 'overturned, and its amount is back in the bond' : 'confirmed';
  const line = `The slash is ${outcome}. Recorded in ${transaction}.`;
  return printChainResult(flags, { tokenId, auditId, overturned, transaction }, [line]);
}

export async function runWithdraw([token]: string[], flags: ChainFlags & { to?: string }) {
  const tokenId = token === undefined ? undefined : parseRegistryId('token', token);
  const { registry, signer } = await openRegistry(flags);
  const account = await signer(tokenId === undefined ? 'operator' : 'developer');
  const to = validateFlag('--to', chainAddressSchema, flags.to ?? account.address);
  const { amount: wei, notes } = await withdrawFunds(registry, account, to, tokenId);
  const amount = formatEther(wei);
  return printChainResult(flags, { amount, to, notes }, [...notes, `Paid ${amount} ETH to ${to}.`]);
}
