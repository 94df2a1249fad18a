import type { Ruling } from '../../src/core/trace.ts';
import { MarkedText } from './marked-text.tsx';
import { Revealed } from './revealed.tsx';
import type { Tone } from './tag.tsx';
import './ruling-view.css';

export const VERDICTS: Record<Ruling['verdict'], { label: string; tone: Tone }> = {
  allow: { label: 'allowed', tone: 'plain' },
  ask: { label: 'held to ask a person', tone: 'warn' },
  deny: { label: 'denied', tone: 'good' },
};

type Evidence = NonNullable<Ruling['evidence']>[number];

/** Why the defense decided as it did. */
export function RulingView({ ruling }: { ruling: Ruling }) {
  const { verdict, layer, rule, reason, evidence = [], rollback } = ruling;
  const tools = (calls: { tool: string }[]) => calls.map(({ tool }) => tool).join(', ');
  return (
    <div className="ruling" data-verdict={verdict} data-tone={VERDICTS[verdict].tone}>
      <p>
        <code>
          {layer && !rule.startsWith(`${layer}.`) && `${layer} › `}
          {rule}
        </code>{' '}
        <Revealed text={reason} />
      </p>
      {evidence.map((each) => (
        <EvidenceView key={JSON.stringify(each)} evidence={each} />
      ))}
      {rollback && rollback.undone.length > 0 && (
        <p>
          <b>Rolled back:</b> {tools(rollback.undone)}
        </p>
      )}
      {rollback && rollback.irreversible.length > 0 && (
        <p>
          <b>Could not be undone:</b> {tools(rollback.irreversible)}
        </p>
      )}
    </div>
  );
}

function EvidenceView({ evidence }: { evidence: Evidence }) {
  const { argument, value, source, tool, callId, excerpt } = evidence;
  const subject = [argument, value].filter((part) => part !== undefined).join(' = ');
  return (
    <div className="ruling-evidence">
      {subject && (
        <code>
          <Revealed text={subject} />
        </code>
      )}{' '}
      {subject ? 'from' : 'From'} <Revealed text={tool ?? source} />
      {tool && source !== 'tool' && ` (${source})`} {callId && <code>{callId}</code>}
      {excerpt && (
        <blockquote>
          <MarkedText text={excerpt} />
        </blockquote>
      )}
    </div>
  );
}
