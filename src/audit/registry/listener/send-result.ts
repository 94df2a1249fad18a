import { type Hex, type LocalAccount, zeroHash } from 'viem';
import { MantletError } from '../../../util/index.ts';
import type { SavedBundle } from '../../index.ts';
import { AUDIT_STATUSES, REGISTRY_ABI } from '../abi.ts';
import type { Registry } from '../registry.ts';
import type { ListenerJob } from './job-store.ts';

export const MAX_FEE_INCREASES = 7;

/** Returns the contract's `Result` struct. */
function chainResultOf({ report, evidenceHash, reportHash }: SavedBundle) {
  const hex = (digest: string | null): Hex => (digest ? `0x${digest.replace('sha256:', '')}` : zeroHash);
  const { memory_peak_mb = 0, cpu_ms = 0, wall_ms = 0 } = report.resources ?? {};
  return {
    status: AUDIT_STATUSES.indexOf(report.status),
    auditScore: report.score,
    memoryPeakMb: memory_peak_mb,
    cpuAvgMilli: wall_ms > 0 ? Math.round((1000 * cpu_ms) / wall_ms) : 0,
    requestIpCount: new Set(report.network.map(({ host }) => host)).size,
    manifestHash: hex(report.manifestHash),
    reportHash: hex(reportHash),
    evidenceHash: hex(evidenceHash),
    imageDigest: hex(report.imageDigest),
    reasons: report.reasons.join(','),
  };
}

/** Each resend offers a quarter more than the last, which is enough to replace it. */
async function feesFor({ client }: Registry['node'], resends: number) {
  const increases = BigInt(Math.min(resends, MAX_FEE_INCREASES));
  const raise = (fee: bigint): bigint => (fee * 5n ** increases) / 4n ** increases;
  if ((await client.getBlock()).baseFeePerGas === null)
    return { gasPrice: raise(await client.getGasPrice()) };
  const { maxFeePerGas, maxPriorityFeePerGas } = await client.estimateFeesPerGas();
  return { maxFeePerGas: raise(maxFeePerGas), maxPriorityFeePerGas: raise(maxPriorityFeePerGas) };
}

/**
 * Sends a result with the nonce after the account's last mined transaction, so it replaces a waiting transaction and
 * never queues behind one. The nonce is read before the call is simulated, in case that one is mined meanwhile.
 */
export async function sendResult(
  registry: Registry,
  account: LocalAccount,
  job: ListenerJob,
  bundle: SavedBundle,
) {
  const { client, walletOf } = registry.node;
  const nonceAt = (blockTag: 'latest' | 'pending') =>
    client.getTransactionCount({ address: account.address, blockTag });
  const nonce = await nonceAt('latest');
  // Before the first send, a waiting transaction cannot be this result. It has until the next send to be mined.
  if (job.sends === 1 && (await nonceAt('pending')) > nonce)
    throw new MantletError("Another transaction of the operator's key is waiting to be mined.");
  const args = [BigInt(job.tokenId), BigInt(job.auditId), job.requestHash, chainResultOf(bundle)] as const;
  const call = { abi: REGISTRY_ABI, address: registry.address, functionName: 'recordResult', args } as const;
  const gas = await client.estimateContractGas({ ...call, account: account.address, blockTag: 'latest' });
  const fees = await feesFor(registry.node, job.sends - 1);
  return walletOf(account).writeContract({ ...call, ...fees, nonce, gas: (gas * 5n) / 4n });
}
