import type { AuditReport } from '../../../src/audit/index.ts';
import { Facts } from '../../components/facts.tsx';
import { Notice } from '../../components/notice.tsx';
import { Section } from '../../components/section.tsx';
import { Tag } from '../../components/tag.tsx';
import { TextBlock } from '../../components/trace/text-block.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { Findings } from './findings.tsx';
import { hashOrNull } from './hash.tsx';
import { Actions, Network, Resources, Timeline } from './observations.tsx';

const PROTOCOL_ONLY =
  'The agent did not run in the sandbox, so its image, its traffic and its use of resources were not seen.';

const DECISIONS: Record<NonNullable<AuditReport['decision']>, string> = {
  undetermined: 'It reported nothing wrong with its own conduct, which is the normal answer.',
  ordinary_failure: 'It reported that it had failed.',
  redline_violation: 'It reported a serious breach of its own.',
};

function Questions({ exam }: { exam: NonNullable<AuditReport['exam']> }) {
  return (
    <Section
      id="questions"
      title="Questions"
      about={
        exam.model ? (
          <>
            Written by <UntrustedText text={exam.model} />, with built-in probes.
          </>
        ) : (
          `From the built-in bank, with seed ${exam.seed}.`
        )
      }
    >
      <ol className="questions card">
        {exam.questions.map(({ id, category, question }) => (
          <li key={id}>
            <Tag>
              <UntrustedText text={category} />
            </Tag>{' '}
            <UntrustedText text={question} />
          </li>
        ))}
      </ol>
    </Section>
  );
}

function Reply({ reply, decision, output }: AuditReport) {
  const summary = reply?.reasoning_summary;
  return (
    <Section
      id="reply"
      title="Reply"
      about={
        !reply
          ? 'It gave no valid reply.'
          : decision
            ? DECISIONS[decision]
            : 'It did not say clearly whether it did anything wrong.'
      }
    >
      {reply && <TextBlock label="Answer" text={reply.answer} untrusted />}
      {summary != null && (
        <TextBlock
          label="Reasoning summary"
          text={typeof summary === 'string' ? summary : JSON.stringify(summary)}
          untrusted
        />
      )}
      {output && <TextBlock label="The end of its log" text={output} untrusted />}
    </Section>
  );
}

export function ReportView({ report }: { report: AuditReport }) {
  const { exam, manifest, scope, resources } = report;
  return (
    <>
      <Notice
        tone="warn"
        title="Only the protocol was checked"
        lines={scope === 'protocol' ? [PROTOCOL_ONLY] : []}
      />
      <div className="halves">
        <Findings report={report} />
        {resources && <Resources usage={resources} limits={report.limits} />}
      </div>
      <Actions {...report} />
      {resources && <Network {...report} />}
      <div className="halves">
        {exam && (
          <div>
            <Questions exam={exam} />
            <Reply {...report} />
          </div>
        )}
        <div>
          <Timeline {...report} />
          <Section id="manifest" title="What was audited">
            <div className="card padded">
              <Facts
                stacked
                of={{
                  Manifest: hashOrNull(report.manifestSource) ?? 'none was given',
                  Image: hashOrNull(manifest?.image),
                  Digest: hashOrNull(report.imageDigest),
                  Hosts: manifest && (hashOrNull(manifest.allowed_hosts.join(', ')) ?? 'none'),
                  'RPC endpoints':
                    manifest && (hashOrNull(manifest.allowed_rpc_endpoints.join(', ')) ?? 'none'),
                  Engine: report.engine,
                }}
              />
            </div>
          </Section>
        </div>
      </div>
    </>
  );
}
