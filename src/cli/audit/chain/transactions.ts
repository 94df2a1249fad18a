import { formatEther } from 'viem';
import { z } from 'zod';
import { agentNameSchema } from '../../../audit/index.ts';
import { stake } from '../../../audit/registry/index.ts';
import { given } from '../../flags.ts';
import { type ChainFlags, ether, openRegistry, tell } from './setup.ts';

const manifestUrlSchema = z
  .url({
    protocol: /^https?$/,
    error: 'expected the address at which the manifest is published',
  })
  .refine(
    (url) => !/#sha256/i.test(url) || /#sha256=[\da-f]{64}$/i.test(url),
    'a pin is #sha256= and 64 hex digits',
  );

/** A name or an address that could never pass is refused here, before it costs a fee. */
export async function run(
  [name, address]: string[],
  flags: ChainFlags & { value?: string },
): Promise<number> {
  const order = {
    name: given('name', agentNameSchema, name),
    manifestUrl: given('manifest-url', manifestUrlSchema, address),
    value: given('--value', ether.optional(), flags.value),
  };
  const { registry, signer } = await openRegistry(flags);
  const { value, ...request } = await stake(registry, await signer('developer'), order);
  return tell(
    flags,
    { ...request, value: formatEther(value) },
    `Paid ${formatEther(value)} ETH for audit ${request.auditId} of token ${request.tokenId}, in ${request.transaction}.`,
    `Follow it with: mantlet chain status ${request.tokenId}`,
  );
}
