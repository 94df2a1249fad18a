import { type ChainFlags, idOf, openRegistry, tell } from './setup.ts';

export async function run(
  [token, audit]: string[],
  flags: ChainFlags & { grounds: string },
): Promise<number> {
  const [tokenId, auditId] = [idOf('token', token), idOf('audit', audit)];
  const { registry, signer } = await openRegistry(flags);
  const { transaction } = await registry.send(await signer('developer'), 'appeal', [
    BigInt(tokenId),
    BigInt(auditId),
    flags.grounds,
  ]);
  return tell(
    flags,
    { tokenId, auditId, transaction },
    `Appealed audit ${auditId} of token ${tokenId}, in ${transaction}.`,
  );
}
