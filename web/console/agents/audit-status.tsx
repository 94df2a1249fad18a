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

export const hasScore = (status: AuditView['status']): boolean =>
  status !== 'Pending' && status !== 'Cancelled';

export function AuditStatus({ status }: Pick<AuditView, 'status'>) {
  return <Tag tone={STATUS_TONES[status]}>{status}</Tag>;
}

/** The last part is the audit's index in its agent's history. */
export const auditPagePath = (tokenId: number, auditId: number): string =>
  `/agent/${tokenId}/audits/${auditId}/${auditId - 1}`;
