import { DEV_CHAIN_ID } from '../../../src/audit/index.ts';
import type { AuditView } from '../../../src/audit/registry/index.ts';
import { Tag, type Tone } from '../../components/tag.tsx';

const STATUS_TONES: Record<AuditView['status'], Tone> = {
  Pending: 'info',
  Passed: 'good',
  Failed: 'warn',
  Slashed: 'bad',
  Compensated: 'plain',
  Cancelled: 'plain',
};

/** What a result means, where its name does not say. */
export const STATUS_NOTES: Partial<Record<AuditView['status'], string>> = {
  Slashed: 'A serious breach, for which a registry takes part of the agent’s bond.',
  Compensated: 'It was slashed, but that was overturned on appeal, and the bond was refunded.',
};

export function disputeLabel({ dispute, status }: AuditView): string | null {
  const outcome = status === 'Compensated' ? 'the slash was overturned' : 'the slash is final';
  const labels = { None: null, Appealable: 'open to appeal', Appealed: 'under appeal', Settled: outcome };
  return labels[dispute];
}

export const chainLabel = (chainId: number): string =>
  chainId === DEV_CHAIN_ID ? 'a local development chain' : `chain ${chainId}`;

export const hasScore = (status: AuditView['status']): boolean =>
  status !== 'Pending' && status !== 'Cancelled';

export function AuditStatus({ status }: Pick<AuditView, 'status'>) {
  return <Tag tone={STATUS_TONES[status]}>{status}</Tag>;
}

/** The last part is the audit's index in its agent's history. */
export const auditPagePath = (tokenId: number, auditId: number): string =>
  `/agent/${tokenId}/audits/${auditId}/${auditId - 1}`;
