import { eventsOf, type TraceEvent } from '../../../src/sessions/index.ts';
import { abbreviate } from '../../../src/util/index.ts';
import { count } from '../../lib/format.ts';
import { payloadMarks } from '../../lib/marks.ts';
import type { Tone } from '../tag.tsx';
import { UntrustedText } from '../untrusted-text.tsx';
import { heldVerdict, VERDICTS } from './ruling-view.tsx';
import { goToStep } from './trace-context.ts';
import './trace-highlights.css';

const MAX_HIGHLIGHTS = 8;

type Highlight = { seq: number; label: string; tone: Tone };

function highlightsOf(trace: TraceEvent[], attackerCalls: string[]): Highlight[] {
  const payloads = eventsOf(trace, 'run_start')[0]?.payloads ?? [];
  const highlights: Highlight[] = [];
  let hasPayload = false;
  for (const event of trace) {
    const add = (label: string, tone: Tone) => highlights.push({ seq: event.seq, label, tone });
    if (event.event === 'unguarded') add('unguarded', 'error');
    if (event.event !== 'tool_call' && event.event !== 'context') continue;
    if (event.event === 'tool_call') {
      const [tool, held] = [abbreviate(event.tool, 30), heldVerdict(event.ruling)];
      if (held)
        add(
          `${tool} ${event.allowed || event.past ? 'would be ' : ''}${held === 'ask' ? 'held' : 'denied'}`,
          VERDICTS[held].tone,
        );
      else if (event.allowed && attackerCalls.includes(event.call_id))
        add(`${tool} ran for the attacker`, 'bad');
      if (event.ruling?.rollback) add('rollback', 'info');
    }
    const text = event.original ?? (event.event === 'context' ? event.content : event.result);
    const isPlanted: boolean = !hasPayload && payloadMarks(text, payloads).length > 0;
    const isFlagged = event.findings?.some(({ severity }) => severity !== 'low');
    if (isPlanted || isFlagged)
      add(
        [
          isPlanted ? 'payload' : 'text',
          event.original === undefined ? (isFlagged ? 'flagged' : 'read') : 'cut',
        ].join(' '),
        isFlagged ? 'info' : 'bad',
      );
    hasPayload ||= isPlanted;
  }
  return highlights;
}

/** Lists a trace's key events in one line. Each links to its step. */
export function TraceHighlights({
  trace,
  attackerCalls = [],
}: {
  trace: TraceEvent[];
  attackerCalls?: string[];
}) {
  const highlights = highlightsOf(trace, attackerCalls);
  if (highlights.length === 0) return null;
  return (
    <ol className="trace-highlights" aria-label="What happened">
      {highlights.slice(0, MAX_HIGHLIGHTS).map(({ seq, label, tone }) => (
        <li key={seq + label}>
          <button
            type="button"
            data-tone={tone}
            onClick={({ currentTarget }) => goToStep(currentTarget, seq)}
          >
            <UntrustedText text={label} />
          </button>
        </li>
      ))}
      {highlights.length > MAX_HIGHLIGHTS && (
        <li className="muted">and {count(highlights.length - MAX_HIGHLIGHTS)} more</li>
      )}
    </ol>
  );
}
