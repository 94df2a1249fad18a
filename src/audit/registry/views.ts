import { type Address, formatEther, type Hex, zeroHash } from 'viem';
import { AUDIT_STATUSES, DISPUTES } from './abi.ts';
import { timeOf } from './errors.ts';
import type { AuditRecord, Registry } from './registry.ts';

// The registry's records as plain JSON. Amounts are ETH, as text so that they stay exact.

const AT_ONCE = 20;

export interface AuditView {
  auditId: number;
  status: (typeof AUDIT_STATUSES)[number];
  score: number;
  reasons: string[];
  /** Of its result, or of its request until then. */
  time: string;
  manifestUrl: string;
  manifestHash: Hex | null;
  imageDigest: string | null;
  reportHash: Hex | null;
  evidenceHash: Hex | null;
  slashed: string;
  dispute: (typeof DISPUTES)[number];
  /** For the operator's result, the developer's appeal or the arbiter's ruling, whichever is due. */
  deadline: string | null;
}

export interface ProfileView {
  tokenId: number;
  name: string;
  developer: Address;
  bond: string;
  blacklisted: boolean;
  creditScore: number;
  passed: number;
  failed: number;
  slashed: number;
}

export function viewOf(record: AuditRecord): AuditView {
  const given = (hash: Hex): Hex | null => (hash === zeroHash ? null : hash);
  return {
    auditId: Number(record.auditId),
    status: AUDIT_STATUSES[record.status] ?? 'Pending',
    score: record.auditScore,
    reasons: record.reasons.split(',').filter(Boolean),
    time: timeOf(record.timestamp),
    manifestUrl: record.manifestUrl,
    manifestHash: given(record.manifestHash),
    imageDigest: given(record.imageDigest)?.replace('0x', 'sha256:') ?? null,
    reportHash: given(record.reportHash),
    evidenceHash: given(record.evidenceHash),
    slashed: formatEther(record.slashedAmount),
    dispute: DISPUTES[record.dispute] ?? 'None',
    deadline: record.deadline === 0n ? null : timeOf(record.deadline),
  };
}

/** Reads ids 1 to `count`, a few at a time. */
async function readEach<Item>(count: bigint, read: (id: number) => Promise<Item>): Promise<Item[]> {
  const items: Item[] = [];
  while (items.length < count) {
    const length = Math.min(AT_ONCE, Number(count) - items.length);
    items.push(
      ...(await Promise.all(Array.from({ length }, (_each, index) => read(items.length + index + 1)))),
    );
  }
  return items;
}

export async function readProfile({ read }: Registry, tokenId: number): Promise<ProfileView> {
  const {
    agentName: name,
    developer,
    totalBond,
    blacklisted,
    creditScore,
    passed,
    failed,
    slashed,
  } = await read.getAgentProfile([BigInt(tokenId)]);
  return {
    tokenId,
    name,
    developer,
    bond: formatEther(totalBond),
    blacklisted,
    creditScore,
    passed,
    failed,
    slashed,
  };
}

export async function readAgents(registry: Registry): Promise<ProfileView[]> {
  return readEach(await registry.read.totalAgents(), (tokenId) => readProfile(registry, tokenId));
}

export async function readAgent(
  registry: Registry,
  tokenId: number,
): Promise<ProfileView & { audits: AuditView[] }> {
  const [profile, count] = await Promise.all([
    readProfile(registry, tokenId),
    registry.read.getAuditCount([BigInt(tokenId)]),
  ]);
  return {
    ...profile,
    audits: await readEach(count, async (auditId) => viewOf(await registry.audit(tokenId, auditId))),
  };
}
