import { formatEther } from 'viem';
import { addressSchema, withdraw } from '../../../audit/registry/index.ts';
import { given } from '../../flags.ts';
import { type ChainFlags, idOf, openRegistry, tell } from './setup.ts';

export async function run([token]: string[], flags: ChainFlags & { to?: string }): Promise<number> {
  const tokenId = token === undefined ? undefined : idOf('token', token);
  const { registry, signer } = await openRegistry(flags);
  const account = await signer(tokenId === undefined ? 'operator' : 'developer');
  const to = given('--to', addressSchema, flags.to ?? account.address);
  const { amount, notes } = await withdraw(registry, account, { tokenId, to });
  return tell(
    flags,
    { amount: formatEther(amount), to, notes },
    ...notes,
    `Paid ${formatEther(amount)} ETH to ${to}.`,
  );
}
