import { type AuditReport, CODE_GUIDE, findingLines } from '../../../src/audit/index.ts';
import { distinct, plural, sum } from '../../../src/util/index.ts';
import { Section } from '../../components/section.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { Hash } from './hash.tsx';

const MAX_DETAILS = 8;
const EFFECTS = { Slashed: 'Slashes the bond', Failed: 'Fails the audit' };

/** An operator can record any text as a reason, and a later version may have more codes. */
const UNKNOWN_TITLE = 'A reason that this version does not know';

/** Shows what is between backticks as code, so it is only for the guide's own text. */
function GuideRow({ label, text }: { label: string; text: string }) {
  const parts = [...text.matchAll(/`([^`]+)`|[^`]+/g)];
  return (
    <>
      <dt>{label}</dt>
      <dd>{parts.map(({ 0: part, 1: code, index }) => (code ? <code key={index}>{code}</code> : part))}</dd>
    </>
  );
}

function Finding({ code, details = [] }: { code: string; details?: string[] }) {
  const entry = CODE_GUIDE.get(code);
  return (
    <article className="notice finding" data-tone={entry && !entry.status ? 'warn' : 'bad'}>
      <header>
        <h3>{entry?.title ?? UNKNOWN_TITLE}</h3>
        {entry && <b>{entry.points === 0 ? 'No points off' : `−${plural(entry.points, 'point')}`}</b>}
      </header>
      <p className="finding-code">
        {entry && `${entry.status ? EFFECTS[entry.status] : 'A warning'} · `}
        <Hash text={code} />
      </p>
      <dl>
        {entry && <GuideRow label="Why" text={entry.cause} />}
        {details.length > 0 && <dt>Found</dt>}
        {details.map((detail) => (
          <dd key={detail}>
            <UntrustedText text={detail} />
          </dd>
        ))}
        {entry && <GuideRow label="Fix" text={entry.fix} />}
      </dl>
    </article>
  );
}

function scoreSum({ reasons, warnings, score }: AuditReport): string | undefined {
  const points = [...reasons, ...warnings].flatMap((code) => CODE_GUIDE.get(code)?.points || []);
  if (points.length === 0) return undefined;
  if (sum(points) > 100) return `These take ${sum(points)} points off 100, and a score is never below 0.`;
  return `Each takes its points off the score once: ${[100, ...points].join(' − ')} = ${score}.`;
}

export function Findings({ report }: { report: AuditReport }) {
  return (
    <Section id="findings" title="Findings" about={scoreSum(report)}>
      {report.findings.length === 0 && <p className="card padded muted">There are no findings.</p>}
      {findingLines(report, MAX_DETAILS).map(([code, details]) => (
        <Finding key={code} code={code} details={details} />
      ))}
    </Section>
  );
}

/** For an audit whose report is missing, or is not the recorded one. */
export function RecordedFindings({ reasons }: { reasons: string[] }) {
  if (reasons.length === 0) return null;
  return (
    <Section
      id="recorded-findings"
      title="Findings on chain"
      about="The chain records no details and no warnings, so the score may be lower than these explain."
    >
      {distinct(reasons).map((code) => (
        <Finding key={code} code={code} />
      ))}
    </Section>
  );
}

export function ReasonTitles({ reasons }: { reasons: string[] }) {
  return distinct(reasons).map((code) => {
    const entry = CODE_GUIDE.get(code);
    return (
      <span key={code} className="reason-title">
        {entry?.title ?? UNKNOWN_TITLE}{' '}
        {entry ? <span className="muted">(−{plural(entry.points, 'point')})</span> : <Hash text={code} />}
      </span>
    );
  });
}
