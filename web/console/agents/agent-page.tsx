import type { AgentHistory } from '../../../src/audit/registry/index.ts';
import { Facts } from '../../components/facts.tsx';
import { PageHeader } from '../../components/page-header.tsx';
import { Section } from '../../components/section.tsx';
import { Tag } from '../../components/tag.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { When } from '../../components/when.tsx';
import { DASH } from '../../lib/format.ts';
import { queryOf } from '../../lib/query.ts';
import { usePaging } from '../shell/address.ts';
import { path, useApi } from '../shell/api.ts';
import { Loaded } from '../shell/loaded.tsx';
import { Page } from '../shell/page.tsx';
import { PagedTable } from '../shell/table.tsx';
import { CHAIN_NODE, CHAIN_POLL_MS } from './agents-page.tsx';
import { AuditStatus, auditPagePath, disputeLabel, hasScore } from './audit-status.tsx';
import { ReasonTitles } from './findings.tsx';

export function AgentPage({ tokenId }: { tokenId: string }) {
  const { window, pager } = usePaging(20);
  const history = useApi<AgentHistory>(path`/agents/${tokenId}` + queryOf(window), { every: CHAIN_POLL_MS });
  return (
    <Page title={history.data?.agent.name ?? 'Agent'} trail={[['Agents', '/agents']]}>
      <Loaded query={history} source={CHAIN_NODE}>
        {({ agent, items, total }) => {
          const { name, developer, bond, creditScore, passed, failed, slashed, blacklisted } = agent;
          const figures = {
            Bond: `${bond} ETH`,
            'Credit, of 100': passed + failed + slashed > 0 ? creditScore : DASH,
            Passed: passed,
            Failed: failed,
            Slashed: slashed,
          };
          return (
            <>
              <PageHeader
                title={
                  <>
                    <UntrustedText text={name} /> <code>#{agent.tokenId}</code>
                  </>
                }
                status={blacklisted && <Tag tone="bad">blacklisted, unless its slash is overturned</Tag>}
              >
                <Facts of={{ Developer: <code className="hash">{developer}</code> }} />
              </PageHeader>
              <dl className="tiles">
                {Object.entries(figures).map(([label, value]) => (
                  <div key={label} className="card">
                    <dt className="muted">{label}</dt>
                    <dd>{value}</dd>
                  </div>
                ))}
              </dl>
              <Section
                id="history"
                title="History"
                about="Credit is the mean score of all results but overturned slashes."
              >
                <PagedTable
                  pager={pager}
                  total={total}
                  noun="audit"
                  items={items}
                  keyOf={({ auditId }) => auditId}
                  columns={{
                    audit: ({ auditId, time }) => (
                      <>
                        <a href={auditPagePath(agent.tokenId, auditId)}>Audit {auditId}</a>
                        <small>
                          <When time={time} />
                        </small>
                      </>
                    ),
                    result: (audit) => (
                      <>
                        <AuditStatus {...audit} /> <span className="muted">{disputeLabel(audit)}</span>
                      </>
                    ),
                    score: ({ status, score }) => (hasScore(status) ? <b>{score}</b> : DASH),
                    slashed: ({ slashed: amount }) => (amount === '0' ? DASH : `${amount} ETH`),
                    reasons: ({ reasons }) =>
                      reasons.length > 0 ? <ReasonTitles reasons={reasons} /> : DASH,
                  }}
                />
              </Section>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
