import type { Address, LocalAccount } from 'viem';
import { MantletError } from '../../util/index.ts';
import { explain } from './errors.ts';
import { type AuditView, readAgent } from './views.ts';
import type { Registry } from './registry.ts';

export interface Withdrawal {
  amount: bigint;
  /** What was done, and what could not be yet, in sentences. */
  notes: string[];
}

async function overdue(
  registry: Registry,
  tokenId: number,
): Promise<{ developer: Address; audits: AuditView[] }> {
  // The local chain's clock stands still between blocks.
  if (registry.node.isDev) await registry.node.client.request({ method: 'evm_mine' as never });
  const [{ developer, audits }, { timestamp }] = await Promise.all([
    readAgent(registry, tokenId),
    registry.node.client.getBlock(),
  ]);
  const isOver = ({ deadline }: AuditView): boolean =>
    deadline !== null && Date.parse(deadline) <= Number(timestamp) * 1000;
  return { developer, audits: audits.filter(isOver) };
}

/** Pays out the account's credit. For a token, it first closes whatever is overdue, and then takes its bond too. */
export async function withdraw(
  registry: Registry,
  account: LocalAccount,
  { tokenId, to }: { tokenId?: number; to: Address },
): Promise<Withdrawal> {
  const notes: string[] = [];
  const paid: bigint[] = [];
  const take = ({ events }: Awaited<ReturnType<Registry['send']>>): void => {
    for (const { args } of events) if ('amount' in args) paid.push(args.amount);
  };
  let refusal: MantletError | undefined;
  if (tokenId !== undefined) {
    const { developer, audits } = await overdue(registry, tokenId);
    const isDeveloper = developer === account.address;
    for (const { auditId, status } of audits) {
      if (status === 'Pending' && !isDeveloper) continue;
      await registry.send(account, status === 'Pending' ? 'cancelAudit' : 'settleSlash', [
        BigInt(tokenId),
        BigInt(auditId),
      ]);
      notes.push(
        status === 'Pending'
          ? `Cancelled audit ${auditId}, which was not answered in time.`
          : `Settled the slash of audit ${auditId}.`,
      );
    }
    await registry.send(account, 'withdrawBond', [BigInt(tokenId), to]).then(take, (error) => {
      const known = explain(error);
      if (!(known instanceof MantletError)) throw error;
      refusal = known;
    });
  }
  if ((await registry.read.credits([account.address])) > 0n)
    take(await registry.send(account, 'withdraw', [to]));
  if (paid.length === 0 && notes.length === 0)
    throw (
      refusal ??
      new MantletError(`${account.address} has no credit.`, {
        hint: "For a bond, or a slash that is not yet settled, name the agent's token.",
      })
    );
  if (refusal) notes.push(`The bond stays. ${refusal.shortMessage}`);
  return { amount: paid.reduce((total, each) => total + each, 0n), notes };
}
