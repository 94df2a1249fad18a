import type {
  AgentView,
  AuditView,
  ListenerEvent,
  LocalEvidence,
  Registry,
} from '../../../audit/registry/index.ts';
import { colors, printableText, renderTable } from '../../terminal.ts';
import { renderAuditFinding } from '../render-audit.ts';

export function renderListenerEvent({ tokenId, auditId, message }: ListenerEvent): string {
  return tokenId === undefined ? message : `Token ${tokenId}, audit ${auditId}: ${message}`;
}

export function renderAgents({ address, node }: Registry, agents: AgentView[]): string[] {
  const title = `The registry ${address}, on chain ${node.chainId}`;
  if (agents.length === 0) return [title, 'No agent is staked yet.'];
  const header = ['Token', 'Agent', 'Developer', 'Bond, ETH', 'Credit', 'Passed', 'Failed', 'Slashed'];
  const rows = agents.map(({ tokenId, developer, bond, creditScore, passed, failed, slashed, ...agent }) => {
    const name = agent.blacklisted ? `${agent.name} (blacklisted)` : agent.name;
    return [tokenId, name, developer, bond, creditScore, passed, failed, slashed].map(String);
  });
  return renderTable({ title, labels: 3, header, rows });
}

const DEADLINES = {
  None: 'may be cancelled from',
  Appealable: 'may be appealed until',
  Appealed: 'is appealed, and overturned if there is no ruling by',
  Settled: '',
};

export function renderChainAudit(audit: AuditView & LocalEvidence): string[] {
  const { auditId, status, score, time, deadline, dispute, evidence, matchesChain } = audit;
  const facts = {
    slashed: dispute !== 'None' && `${audit.slashed} ETH${status === 'Compensated' ? ', given back' : ''}`,
    next: deadline && `It ${DEADLINES[dispute]} ${deadline}`,
    manifest: audit.manifestUrl,
    image: audit.imageDigest,
    evidence: audit.evidenceHash,
    bundle: evidence && `${evidence} ${matchesChain ? 'matches the chain' : 'DOES NOT match the chain'}`,
    problem: audit.problem,
  };
  const result = audit.evidenceHash ? `${status}, with a score of ${score}` : status;
  return [
    colors.bold(`Audit ${auditId}: ${result} (${time})`),
    ...audit.reasons.flatMap((code) => renderAuditFinding(printableText(code), [])),
    ...Object.entries(facts).flatMap(([name, text]) =>
      text ? `  ${name.padEnd(9)} ${printableText(text)}` : [],
    ),
  ];
}
