import { Redirect } from 'wouter';
import type { AuditReport, AuditRequest } from '../../../src/audit/index.ts';
import type { AuditView, RecordedAudit } from '../../../src/audit/registry/index.ts';
import { Facts } from '../../components/facts.tsx';
import { PageHeader } from '../../components/page-header.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { When } from '../../components/when.tsx';
import { download, path, useApi } from '../shell/api.ts';
import { ActionError, Loaded } from '../shell/loaded.tsx';
import { Page } from '../shell/page.tsx';
import { useAction } from '../shell/use-action.ts';
import { CHAIN_NODE, CHAIN_POLL_MS } from './agents-page.tsx';
import { AuditStatus, auditPagePath, chainLabel, hasScore, STATUS_NOTES } from './audit-status.tsx';
import { ChainMatch, ChainRecord } from './chain-record.tsx';
import { RecordedFindings } from './findings.tsx';
import { Hash } from './hash.tsx';
import { ReportView } from './report-view.tsx';

interface HeaderProps extends Pick<AuditView, 'status' | 'score' | 'time'> {
  title: string;
  /** The audit's id, if its bundle can be downloaded. */
  runId?: string;
}

function AuditHeader({ title, status, score, time, runId }: HeaderProps) {
  const action = useAction();
  return (
    <PageHeader
      title={<UntrustedText text={title} />}
      status={<AuditStatus status={status} />}
      actions={
        runId && (
          <button type="button" onClick={() => action.run(() => download(path`/audits/${runId}/evidence`))}>
            Download the signed bundle
          </button>
        )
      }
    >
      <Facts
        of={{
          Score: hasScore(status) ? <b>{score} of 100</b> : null,
          [hasScore(status) ? 'Audited' : 'Requested']: <When time={time} />,
        }}
      />
      {STATUS_NOTES[status] && <p>{STATUS_NOTES[status]}</p>}
      <ActionError action={action} title="The bundle was not downloaded" />
    </PageHeader>
  );
}

function RequestNote({ chain_id, registry, token_id, audit_id }: AuditRequest) {
  return (
    <>
      The agent’s developer asked for this audit on {chainLabel(chain_id)}. It is audit {audit_id} of agent #
      {token_id} in the registry <Hash text={registry} />. This page shows the stored report, and does not
      check it against that chain.
    </>
  );
}

export function LocalAuditPage({ id }: { id: string }) {
  const found = useApi<AuditReport>(path`/audits/${id}`);
  return (
    <Page title="Audit" trail={[['Agents', '/agents']]}>
      <Loaded query={found}>
        {(report) => (
          <>
            <AuditHeader
              {...report}
              title={`Audit of ${report.agentName ?? 'an agent'}`}
              time={report.startedAt}
              runId={id}
            />
            <p className="muted">
              {report.request ? (
                <RequestNote {...report.request} />
              ) : (
                'A local audit: it is not recorded on any chain.'
              )}
            </p>
            <ReportView report={report} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

export function RecordedAuditPage({
  tokenId,
  auditId,
  index,
}: {
  tokenId: string;
  auditId: string;
  index?: string;
}) {
  const found = useApi<RecordedAudit>(path`/agents/${tokenId}/audits/${auditId}`, { every: CHAIN_POLL_MS });
  const name = found.data?.agent.name ?? `#${tokenId}`;
  return (
    <Page
      title={`Audit ${auditId} of ${name}`}
      trail={[
        ['Agents', '/agents'],
        [name, path`/agent/${tokenId}`],
      ]}
    >
      <Loaded query={found} source={CHAIN_NODE}>
        {(audit) => {
          const { agent, record, runId, report, matches } = audit;
          return (
            <>
              {index !== String(record.auditId - 1) && (
                <Redirect replace to={auditPagePath(agent.tokenId, record.auditId)} />
              )}
              <AuditHeader
                {...record}
                title={`Audit ${record.auditId} of ${agent.name}`}
                runId={matches?.bundle === null ? undefined : runId}
              />
              <ChainMatch {...audit} />
              {!matches?.report && <RecordedFindings reasons={record.reasons} />}
              {report && <ReportView report={report} />}
              <ChainRecord record={record} />
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
