import type { AgentList } from '../../../src/audit/registry/index.ts';
import type { LocalAudit } from '../../../src/server/index.ts';
import { CommandLine } from '../../components/command-line.tsx';
import { PageHeader } from '../../components/page-header.tsx';
import { Section } from '../../components/section.tsx';
import { Tag } from '../../components/tag.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { When } from '../../components/when.tsx';
import { DASH } from '../../lib/format.ts';
import { queryOf } from '../../lib/query.ts';
import { usePaging } from '../shell/address.ts';
import { type Paged, path, useApi } from '../shell/api.ts';
import { Empty } from '../shell/empty.tsx';
import { Loaded } from '../shell/loaded.tsx';
import { Page } from '../shell/page.tsx';
import { serverInfo } from '../shell/server-info.ts';
import { PagedTable } from '../shell/table.tsx';
import { AuditStatus, chainLabel } from './audit-status.tsx';
import './agents.css';

export const CHAIN_POLL_MS = 4000;
/** A page cannot tell which of the two is slow. */
export const CHAIN_NODE = 'the server or the chain’s node';

function RegisteredAgents() {
  const { window, pager } = usePaging(20);
  const agents = useApi<AgentList>(`/agents${queryOf(window)}`, { every: CHAIN_POLL_MS, keep: true });
  const registry = agents.data?.registry;
  return (
    <Section
      id="registered"
      title="Registered"
      about={
        registry && (
          <>
            In <code className="hash">{registry.address}</code>, on {chainLabel(registry.chainId)}.
          </>
        )
      }
    >
      <Loaded query={agents} source={CHAIN_NODE}>
        {({ items, total }) =>
          total === 0 ? (
            <Empty title="No agent is registered">
              <p>A developer stakes a bond, and the listener audits the agent.</p>
              <CommandLine command="mantlet chain stake NAME MANIFEST_URL" />
            </Empty>
          ) : (
            <PagedTable
              pager={pager}
              total={total}
              noun="agent"
              items={items}
              keyOf={({ tokenId }) => tokenId}
              columns={{
                // Anyone can take any name, so the developer is shown with it.
                agent: ({ tokenId, name, developer, blacklisted }) => (
                  <>
                    <a href={`/agent/${tokenId}`}>
                      <UntrustedText text={name} />
                    </a>{' '}
                    <span className="muted">#{tokenId}</span>{' '}
                    {blacklisted && <Tag tone="bad">blacklisted</Tag>}
                    <small>
                      <code className="hash">{developer}</code>
                    </small>
                  </>
                ),
                credit: ({ creditScore, passed, failed, slashed }) =>
                  passed + failed + slashed > 0 ? <b>{creditScore}</b> : DASH,
                bond: ({ bond }) => `${bond} ETH`,
                audits: ({ audits }) => audits,
                latest: ({ latest }) => (
                  <>
                    <AuditStatus {...latest} />{' '}
                    <span className="muted">
                      <When time={latest.time} />
                    </span>
                  </>
                ),
              }}
            />
          )
        }
      </Loaded>
    </Section>
  );
}

function aboutLocalAudits(): string {
  if (serverInfo.isPublic) return 'Published by this server’s operator.';
  return `Stored in this state folder${serverInfo.hasChain ? ', and not shown by the registry above' : ''}.`;
}

function LocalAudits() {
  const { window, pager } = usePaging(20, 'local');
  const audits = useApi<Paged<LocalAudit>>(`/audits${queryOf(window)}`, { every: CHAIN_POLL_MS, keep: true });
  if (serverInfo.isPublic && serverInfo.hasChain && !audits.data?.total) return null;
  return (
    <Section id="local" title="Local audits" about={aboutLocalAudits()}>
      <Loaded query={audits}>
        {({ items, total }) =>
          total === 0 && serverInfo.isPublic ? (
            <Empty title="No audit has been published" />
          ) : total === 0 ? (
            <Empty title="No local audit yet">
              <p>An audit runs an agent’s image in a sandbox, and judges what it did.</p>
              <CommandLine command="mantlet audit manifest.json" />
            </Empty>
          ) : (
            <PagedTable
              pager={pager}
              total={total}
              noun="audit"
              items={items}
              keyOf={({ runId }) => runId}
              columns={{
                agent: ({ runId, agentName, request }) => (
                  <>
                    <a href={path`/audits/${runId}`}>
                      <UntrustedText text={agentName ?? 'An agent with no name'} />
                    </a>
                    {request && <small>Requested on {chainLabel(request.chain_id)}</small>}
                  </>
                ),
                result: (audit) => (
                  <>
                    <AuditStatus {...audit} />{' '}
                    {audit.scope === 'protocol' && <span className="muted">protocol only</span>}
                  </>
                ),
                score: ({ score }) => <b>{score}</b>,
                audited: ({ startedAt }) => <When time={startedAt} />,
              }}
            />
          )
        }
      </Loaded>
    </Section>
  );
}

export function AgentsPage() {
  return (
    <Page title="Agents">
      <PageHeader title="Agents" />
      {serverInfo.hasChain && <RegisteredAgents />}
      <LocalAudits />
      {!serverInfo.hasChain && !serverInfo.isPublic && (
        <p className="muted">
          To list a registry’s agents too, start <code>mantlet serve</code> with <code>--rpc-url</code> and{' '}
          <code>--registry</code>.
        </p>
      )}
    </Page>
  );
}
