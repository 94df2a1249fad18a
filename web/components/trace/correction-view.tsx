import type { Ruling } from '../../../src/sessions/index.ts';
import { words } from '../../lib/format.ts';
import { Tag, type Tone } from '../tag.tsx';
import { UntrustedText } from '../untrusted-text.tsx';

function linesOf({ checkpoint, rollback, degradation }: Ruling): [label: string, tone: Tone, text: string][] {
  const tools = (calls: { tool: string }[] = []) => calls.map(({ tool }) => tool).join(', ');
  const { from = 0, to = 0, closed = [] } = degradation ?? {};
  const level = `Level ${from} → ${to}. ${closed.length > 0 ? `Closed: ${closed.map(words).join(', ')} tools.` : 'Every tier is open again.'}`;
  const lines: [string, Tone, string][] = [
    ['checkpoint', 'info', checkpoint ? 'The state was saved before this call.' : ''],
    ['rolled back', 'good', tools(rollback?.undone)],
    ['could not be undone', 'bad', tools(rollback?.irreversible)],
    ['rollback failed', 'error', rollback?.failures?.join('; ') ?? ''],
    [to > from ? 'degraded' : 'recovered', to > from ? 'warn' : 'good', degradation ? level : ''],
  ];
  return lines.filter(([, , text]) => text !== '');
}

/** What a call did to the session: checkpoints, rollbacks and degradation. */
export function CorrectionView({ ruling }: { ruling: Ruling }) {
  return linesOf(ruling).map(([label, tone, text]) => (
    <p key={label} className="trace-correction">
      <Tag tone={tone}>{label}</Tag> <UntrustedText text={text} />
    </p>
  ));
}
