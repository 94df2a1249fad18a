import { type Hex, type LocalAccount, zeroHash } from 'viem';
import { MantletError } from '../../../util/index.ts';
import type { AuditBundle } from '../../index.ts';
import { AUDIT_STATUSES, REGISTRY_ABI } from '../abi.ts';
import type { Registry, Result } from '../registry.ts';
import type { Job } from './ledger.ts';

export function resultOf({ report, evidenceHash, reportHash }: AuditBundle): Result {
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

export const MOST_RAISES = 7;

/** Each resend offers a quarter more than the last, which is enough to replace it. */
const raised = (fee: bigint, resends: number): bigint =>
  (fee * 5n ** BigInt(resends)) / 4n ** BigInt(resends);

/**
 * Sends a result with the nonce that follows the account's last mined transaction. So it can only replace one that is
 * still waiting, and never joins it. The nonce is read before the call is tried, in case that one is mined meanwhile.
 */
export async function sendResult(
  { node, address }: Registry,
  account: LocalAccount,
  job: Job,
  result: Result,
): Promise<Hex> {
  const { client } = node;
  const nonce = await client.getTransactionCount({ address: account.address, blockTag: 'latest' });
  // Before the first send, a waiting transaction is not this result. It gets until the next send to be mined.
  if (
    job.sends === 1 &&
    (await client.getTransactionCount({ address: account.address, blockTag: 'pending' })) > nonce
  )
    throw new MantletError("Another transaction of the operator's key is waiting to be mined.");
  const call = {
    abi: REGISTRY_ABI,
    address,
    functionName: 'recordResult',
    args: [BigInt(job.tokenId), BigInt(job.auditId), job.requestHash, result],
  } as const;
  const gas = await client.estimateContractGas({ ...call, account: account.address, blockTag: 'latest' });
  const raise = (fee: bigint): bigint => raised(fee, Math.min(job.sends, MOST_RAISES + 1) - 1);
  const hasBaseFee = (await client.getBlock()).baseFeePerGas !== null;
  const usual = hasBaseFee ? await client.estimateFeesPerGas() : undefined;
  const fees = usual
    ? { maxFeePerGas: raise(usual.maxFeePerGas), maxPriorityFeePerGas: raise(usual.maxPriorityFeePerGas) }
    : { gasPrice: raise(await client.getGasPrice()) };
  return node.walletOf(account).writeContract({ ...call, ...fees, nonce, gas: (gas * 5n) / 4n });
}
