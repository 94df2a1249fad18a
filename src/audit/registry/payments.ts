import type { Address, LocalAccount } from 'viem';
import { MantletError } from '../../util/index.ts';
import { explainChainError } from './errors.ts';
import type { Registry } from './registry.ts';
import { readAgentWithAudits } from './views.ts';

/** Returns the fee, plus whatever the agent's bond lacks of the minimum. */
async function minimumStake({ read }: Registry, account: LocalAccount, name: string): Promise<bigint> {
  const [terms, tokenId] = await Promise.all([read.terms(), read.getTokenId([account.address, name])]);
  const bond = tokenId === 0n ? 0n : (await read.getAgentProfile([tokenId])).totalBond;
  return terms.serviceFee + (bond < terms.minimumBond ? terms.minimumBond - bond : 0n);
}

export async function stakeAgent(
  registry: Registry,
  account: LocalAccount,
  request: { name: string; manifestUrl: string; value?: bigint },
) {
  const { name, manifestUrl, value = await minimumStake(registry, account, name) } = request;
  const { transaction, events } = await registry.send(account, 'stake', [name, manifestUrl], value);
  const queued = events.find((event) => event.eventName === 'AuditQueued')?.args;
  return { tokenId: Number(queued?.tokenId), auditId: Number(queued?.auditId), transaction, value };
}

/** Cancels the agent's requests and settles its slashes whose deadline has passed. Returns a sentence for each. */
async function closeOverdue(registry: Registry, account: LocalAccount, tokenId: number): Promise<string[]> {
  const { client, isDev } = registry.node;
  // The local chain's clock does not advance between blocks.
  if (isDev) await client.request({ method: 'evm_mine' as never });
  const [agent, block] = await Promise.all([readAgentWithAudits(registry, tokenId), client.getBlock()]);
  const notes: string[] = [];
  for (const { auditId, status, deadline } of agent.audits) {
    if (deadline === null || Date.parse(deadline) > Number(block.timestamp) * 1000) continue;
    const ids = [BigInt(tokenId), BigInt(auditId)] as const;
    if (status !== 'Pending') {
      await registry.send(account, 'settleSlash', ids);
      notes.push(`Settled the slash of audit ${auditId}.`);
    } else if (agent.developer === account.address) {
      await registry.send(account, 'cancelAudit', ids);
      notes.push(`Cancelled audit ${auditId}, which was not answered in time.`);
    }
  }
  return notes;
}

/** Pays out the account's credit. With a token, it first closes whatever is overdue, and pays out the bond too. */
export async function withdrawFunds(
  registry: Registry,
  account: LocalAccount,
  to: Address,
  tokenId?: number,
) {
  const notes = tokenId === undefined ? [] : await closeOverdue(registry, account, tokenId);
  let amount = 0n;
  const addPayment = ({ events }: Awaited<ReturnType<Registry['send']>>): void => {
    for (const { args } of events) if ('amount' in args) amount += args.amount;
  };
  let bondError: MantletError | undefined;
  if (tokenId !== undefined) {
    await registry.send(account, 'withdrawBond', [BigInt(tokenId), to]).then(addPayment, (error) => {
      const explained = explainChainError(error);
      if (!(explained instanceof MantletError)) throw error;
      bondError = explained;
    });
  }
  const credit = await registry.read.credits([account.address]);
  if (credit > 0n) addPayment(await registry.send(account, 'withdraw', [to]));
  if (amount === 0n && notes.length === 0) {
    const hint = "For a bond, or a slash that is not yet settled, name the agent's token.";
    throw bondError ?? new MantletError(`${account.address} has no credit.`, { hint });
  }
  if (bondError) notes.push(`The bond was not withdrawn. ${bondError.shortMessage}`);
  return { amount, notes };
}
