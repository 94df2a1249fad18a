import type { AuditView, ListenerEvent, LocalEvidence, ProfileView } from '../../../audit/registry/index.ts';
import { renderTable } from '../../table.ts';
import { colors, safe } from '../../terminal.ts';

export function eventLine({ tokenId, auditId, message }: ListenerEvent): string {
  return tokenId === undefined ? message : `Token ${tokenId}, audit ${auditId}: ${message}`;
}

export function renderAgents(title: string, agents: ProfileView[]): string[] {
  if (agents.length === 0) return [title, 'No agent is staked yet.'];
  const rows = agents.map(
    ({ tokenId, name, developer, blacklisted, bond, creditScore, passed, failed, slashed }) =>
      [
        tokenId,
        blacklisted ? `${name} (blacklisted)` : name,
        developer,
        bond,
        creditScore,
        passed,
        failed,
        slashed,
      ].map(String),
  );
  return renderTable({
    title,
    labels: 3,
    header: ['Token', 'Agent', 'Developer', 'Bond, ETH', 'Credit', 'Passed', 'Failed', 'Slashed'],
    rows,
  });
}

const DEADLINES = {
  None: 'may be cancelled from',
  Appealable: 'may be appealed until',
  Appealed: 'is appealed, and overturned if there is no ruling by',
  Settled: '',
};

export function renderRecord(audit: AuditView & LocalEvidence): string[] {
  const { auditId, status, score, time, deadline, dispute, evidence, matchesChain } = audit;
  const facts = {
    reasons: audit.reasons.join(', '),
    slashed: dispute !== 'None' && `${audit.slashed} ETH${status === 'Compensated' ? ', given back' : ''}`,
    next: deadline && `It ${DEADLINES[dispute]} ${deadline}`,
    manifest: audit.manifestUrl,
    image: audit.imageDigest,
    evidence: audit.evidenceHash,
    bundle: evidence && `${evidence} ${matchesChain ? 'matches the chain' : 'DOES NOT match the chain'}`,
    problem: audit.problem,
  };
  return [
    colors.bold(
      `Audit ${auditId}: ${status}${audit.evidenceHash ? `, with a score of ${score}` : ''} (${time})`,
    ),
    ...Object.entries(facts).flatMap(([name, text]) => (text ? `  ${name.padEnd(9)} ${safe(text)}` : [])),
  ];
}
