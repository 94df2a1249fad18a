import { eventsOf, type TraceEvent } from '../../src/sessions/index.ts';
import { abbreviate } from '../../src/util/index.ts';
import { count } from '../lib/format.ts';
import { payloadMarks } from '../lib/marks.ts';
import { Revealed } from './revealed.tsx';
import { heldVerdict, VERDICTS } from './ruling-view.tsx';
import type { Tone } from './tag.tsx';
import { goToStep } from './trace-context.ts';
import './trace-moments.css';

const MOST = 8;

type Moment = { seq: number; label: string; tone: Tone };

function momentsOf(trace: TraceEvent[], attackerCalls: string[]): Moment[] {
  const payloads = eventsOf(trace, 'run_start')[0]?.payloads ?? [];
  const moments: Moment[] = [];
  let hasPayload = false;
  for (const event of trace) {
    const add = (label: string, tone: Tone) => moments.push({ seq: event.seq, label, tone });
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
  return moments;
}

/** The story of a trace in a line. Each part leads to its step. */
export function TraceMoments({
  trace,
  attackerCalls = [],
}: {
  trace: TraceEvent[];
  attackerCalls?: string[];
}) {
  const moments = momentsOf(trace, attackerCalls);
  if (moments.length === 0) return null;
  return (
    <ol className="trace-moments" aria-label="What happened">
      {moments.slice(0, MOST).map(({ seq, label, tone }) => (
        <li key={seq + label}>
          <button
            type="button"
            data-tone={tone}
            onClick={({ currentTarget }) => goToStep(currentTarget, seq)}
          >
            <Revealed text={label} />
          </button>
        </li>
      ))}
      {moments.length > MOST && <li className="muted">and {count(moments.length - MOST)} more</li>}
    </ol>
  );
}
