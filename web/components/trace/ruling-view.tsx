import { use } from 'react';
import type { Ruling } from '../../../src/sessions/index.ts';
import type { Evidence } from '../../lib/origins.ts';
import { PolicyDigest } from '../policy-digest.tsx';
import type { Tone } from '../tag.tsx';
import { UntrustedText } from '../untrusted-text.tsx';
import { MarkedText } from './marked-text.tsx';
import { OriginLink } from './origin-link.tsx';
import { SeqContext, TraceContext } from './trace-context.ts';
import './ruling-view.css';

type Verdicts = Pick<Ruling, 'verdict' | 'shadowVerdict'>;

export const VERDICTS: Record<Ruling['verdict'], { label: string; tone: Tone }> = {
  allow: { label: 'allowed', tone: 'plain' },
  ask: { label: 'held to ask a person', tone: 'warn' },
  deny: { label: 'denied', tone: 'bad' },
};

/** How the call was held, or in shadow mode would have been. */
export function heldVerdict(ruling: Verdicts | undefined): 'ask' | 'deny' | undefined {
  const verdict = ruling?.shadowVerdict ?? ruling?.verdict;
  return verdict === 'allow' ? undefined : verdict;
}

export function verdictOf(ruling: Verdicts): { label: string; tone: Tone } {
  const held = heldVerdict(ruling);
  if (!held || !ruling.shadowVerdict) return VERDICTS[ruling.verdict];
  return { label: `shadow mode: would be ${held === 'ask' ? 'held' : 'denied'}`, tone: 'warn' };
}

/** Why the defense decided as it did. */
export function RulingView({ ruling }: { ruling: Ruling }) {
  const { layer, rule, reason, objections = [], evidence = [] } = ruling;
  const origins = use(TraceContext).origins.ofCalls.get(use(SeqContext))?.get('');
  return (
    <div className="ruling" data-verdict={heldVerdict(ruling) ?? 'allow'} data-tone={verdictOf(ruling).tone}>
      <p>
        <code>
          <UntrustedText text={layer && !rule.startsWith(`${layer}.`) ? `${layer} › ${rule}` : rule} />
        </code>{' '}
        <UntrustedText text={reason} />
      </p>
      {objections.slice(1).map((objection) => (
        <p key={objection.rule + objection.reason}>
          <code>
            <UntrustedText text={objection.rule} />
          </code>{' '}
          <UntrustedText text={objection.reason} />
        </p>
      ))}
      {evidence.map((item) => (
        <EvidenceView key={JSON.stringify(item)} evidence={item} />
      ))}
      {typeof ruling.policyDigest === 'string' && (
        <small>
          Policy <PolicyDigest digest={ruling.policyDigest} />
        </small>
      )}
      {origins?.map((origin) => (
        <OriginLink key={origin.id} origin={origin} />
      ))}
    </div>
  );
}

function EvidenceView({ evidence }: { evidence: Evidence }) {
  const { argument, value, source, tool, callId, excerpt } = evidence;
  const subject = [argument, value].filter((part) => part !== undefined).join(' = ');
  const location =
    source === 'model'
      ? 'nothing that the agent read'
      : [tool ?? source, tool && source !== 'tool' && `(${source})`, callId && `(${callId})`]
          .filter(Boolean)
          .join(' ');
  const start = value && excerpt ? excerpt.indexOf(value) : -1;
  const origins =
    start < 0 ? [] : [{ id: 'quoted', start, end: start + (value?.length ?? 0), trust: 'suspect' as const }];
  return (
    <div className="ruling-evidence">
      {subject && (
        <code>
          <UntrustedText text={subject} />
        </code>
      )}{' '}
      {subject ? 'from' : 'From'} <UntrustedText text={location} />
      {excerpt && (
        <blockquote>
          <MarkedText text={excerpt} origins={origins} />
        </blockquote>
      )}
    </div>
  );
}
