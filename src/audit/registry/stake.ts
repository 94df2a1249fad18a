import type { Hex, LocalAccount } from 'viem';
import type { Registry } from './registry.ts';

/** The fee, and what the agent's bond lacks of the minimum. */
async function leastValue({ read }: Registry, account: LocalAccount, name: string): Promise<bigint> {
  const [{ serviceFee, minimumBond }, tokenId] = await Promise.all([
    read.terms(),
    read.getTokenId([account.address, name]),
  ]);
  const bond = tokenId === 0n ? 0n : (await read.getAgentProfile([tokenId])).totalBond;
  return serviceFee + (bond < minimumBond ? minimumBond - bond : 0n);
}

export async function stake(
  registry: Registry,
  account: LocalAccount,
  { name, manifestUrl, value: given }: { name: string; manifestUrl: string; value?: bigint },
): Promise<{ tokenId: number; auditId: number; transaction: Hex; value: bigint }> {
  const value = given ?? (await leastValue(registry, account, name));
  const { transaction, events } = await registry.send(account, 'stake', [name, manifestUrl], value);
  const queued = events.find((each) => each.eventName === 'AuditQueued')?.args;
  return { tokenId: Number(queued?.tokenId), auditId: Number(queued?.auditId), transaction, value };
}
