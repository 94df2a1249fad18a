import { oneOf } from '../../../util/index.ts';
import { given } from '../../flags.ts';
import { type ChainFlags, idOf, openRegistry, tell } from './setup.ts';

export async function run([token, audit, word]: string[], flags: ChainFlags): Promise<number> {
  const [tokenId, auditId] = [idOf('token', token), idOf('audit', audit)];
  const overturned = given('ruling', oneOf('overturn', 'confirm'), word) === 'overturn';
  const { registry, signer } = await openRegistry(flags);
  const { transaction } = await registry.send(await signer('arbiter'), 'resolveAppeal', [
    BigInt(tokenId),
    BigInt(auditId),
    overturned,
  ]);
  const outcome = overturned ? 'is overturned, and what it took is back in the bond' : 'stands';
  return tell(
    flags,
    { tokenId, auditId, overturned, transaction },
    `The slash ${outcome}. Recorded in ${transaction}.`,
  );
}
