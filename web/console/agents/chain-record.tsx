import type { RecordedAudit } from '../../../src/audit/registry/index.ts';
import { Facts } from '../../components/facts.tsx';
import { Section } from '../../components/section.tsx';
import type { Tone } from '../../components/tag.tsx';
import { When } from '../../components/when.tsx';
import { disputeLabel } from './audit-status.tsx';
import { ReasonTitles } from './findings.tsx';
import { hashOrNull } from './hash.tsx';

const DEADLINES = {
  None: 'Result due by',
  Appealable: 'Can be appealed until',
  Appealed: 'Ruling due by',
  Settled: 'Deadline',
};

function matchOf({ record, matches }: RecordedAudit): [Tone, title: string, detail: string] {
  if (record.status === 'Pending')
    return ['info', 'No result yet', 'The operator has not recorded one. This page updates when it does.'];
  if (record.status === 'Cancelled')
    return ['plain', 'Cancelled', 'No result came in time, and the developer took the fee back.'];
  if (!matches)
    return [
      'warn',
      'The report is not here',
      'This audit is not stored on this server, so only its record on chain is shown.',
    ];
  if (!matches.report)
    return [
      'bad',
      'The report does not match the chain',
      'What is shown below is not what was recorded. Trust neither.',
    ];
  if (matches.bundle === false)
    return [
      'bad',
      'The bundle does not match the chain',
      'The report below has the hash on chain, but the stored bundle has been changed.',
    ];
  const bundle = matches.bundle
    ? 'and so has the signed bundle'
    : 'but its signed bundle is no longer stored here';
  return [
    'plain',
    'The report matches the chain',
    `This server found that it has the recorded hash, ${bundle}. To check for yourself, compare sha256sum SHA256SUMS in the bundle with the evidence hash.`,
  ];
}

export function ChainMatch(audit: RecordedAudit) {
  const [tone, title, detail] = matchOf(audit);
  return (
    <div className="verdict chain-match" data-tone={tone}>
      <h2>
        {audit.matches && <span aria-hidden="true">{tone === 'bad' ? '✕' : '✓'} </span>}
        {title}
      </h2>
      <p>{detail}</p>
    </div>
  );
}

export function ChainRecord({ record }: Pick<RecordedAudit, 'record'>) {
  return (
    <Section id="chain" title="On chain">
      <div className="card padded">
        <Facts
          stacked
          of={{
            Reasons: record.reasons.length > 0 ? <ReasonTitles reasons={record.reasons} /> : null,
            Slashed: record.slashed === '0' ? null : `${record.slashed} ETH`,
            Appeal: disputeLabel(record),
            [DEADLINES[record.dispute]]: record.deadline && <When time={record.deadline} />,
            'Manifest address': hashOrNull(record.manifestUrl),
            'Manifest hash': hashOrNull(record.manifestHash),
            'Image digest': hashOrNull(record.imageDigest),
            'Report hash': hashOrNull(record.reportHash),
            'Evidence hash': hashOrNull(record.evidenceHash),
          }}
        />
      </div>
    </Section>
  );
}
