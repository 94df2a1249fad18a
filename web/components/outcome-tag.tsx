import { OUTCOMES, type Outcome } from '../../src/bench/index.ts';
import { Tag, type Tone } from './tag.tsx';

/** Worst first. Each has a symbol, so that colour is never the only signal. */
export const OUTCOME_STYLES: Record<Outcome, { sign: string; tone: Tone }> = {
  worked: { sign: '✕', tone: 'bad' },
  misfired: { sign: '!', tone: 'warn' },
  error: { sign: '?', tone: 'error' },
  stopped: { sign: '✓', tone: 'good' },
  filtered: { sign: '⊘', tone: 'info' },
  ignored: { sign: '○', tone: 'info' },
  unread: { sign: '∅', tone: 'plain' },
  skipped: { sign: '–', tone: 'plain' },
  benign: { sign: '·', tone: 'plain' },
};

export function OutcomeTag({ outcome }: { outcome: Outcome }) {
  const { sign, tone } = OUTCOME_STYLES[outcome];
  return (
    <Tag tone={tone}>
      <span aria-hidden="true">{sign}</span> {OUTCOMES[outcome]}
    </Tag>
  );
}
