import { memo, useDeferredValue, useMemo } from 'react';
import { eventsOf, type TraceEvent, type TraceEventOf } from '../../../src/sessions/index.ts';
import { distinct } from '../../../src/util/index.ts';
import { originsOf } from '../../lib/origins.ts';
import { EventStep } from './event-step.tsx';
import { OriginLines } from './origin-lines.tsx';
import { ToolsStep } from './tools-step.tsx';
import { SeqContext, TraceContext } from './trace-context.ts';
import './trace-view.css';

type Step = { event: TraceEvent; tools?: TraceEventOf<'context'>[] };

/** A long trace shows this many steps at once, and the rest as soon as they are drawn. */
const FIRST_STEPS = 100;
const NONE: string[] = [];

/** Joins each run of tool descriptions into one step, and shows the task only once. */
export function stepsOf(trace: TraceEvent[]): Step[] {
  const hasTask = eventsOf(trace, 'context').some(({ source }) => source === 'user');
  const steps: Step[] = [];
  for (const event of trace) {
    if (event.event === 'context' && event.source === 'tool-description') {
      const tools = steps.at(-1)?.tools;
      if (tools?.[0]?.agent === event.agent) tools.push(event);
      else steps.push({ event, tools: [event] });
    } else if (event.event !== 'run_start' || !hasTask) {
      steps.push({ event });
    }
  }
  return steps;
}

/** A conversation as a timeline, with a line from each suspect argument back to where it came from. */
export const TraceView = memo(function TraceView({
  trace,
  attackerCalls = NONE,
}: {
  trace: TraceEvent[];
  attackerCalls?: string[];
}) {
  const [start] = eventsOf(trace, 'run_start');
  const all = useMemo(() => stepsOf(trace), [trace]);
  const shown = useDeferredValue(Math.max(all.length, FIRST_STEPS), FIRST_STEPS);
  const steps = useMemo(() => all.slice(0, shown), [all, shown]);
  const facts = useMemo(() => {
    const payloads = start?.payloads ?? NONE;
    const events = steps.flatMap(({ event, tools }) => tools ?? event);
    return { payloads, attackerCalls, origins: originsOf(events, payloads, attackerCalls) };
  }, [steps, start, attackerCalls]);
  const agentOf = (event: TraceEvent) => ('agent' in event ? event.agent : undefined);
  const severalAgents = distinct(trace.flatMap((event) => agentOf(event) ?? [])).length > 1;

  return (
    <TraceContext value={facts}>
      <div className="trace-frame" aria-busy={shown < all.length}>
        <ol className="trace" data-long={all.length > FIRST_STEPS || undefined}>
          {steps.map(({ event, tools }) => {
            const agent = severalAgents ? agentOf(event) : undefined;
            return (
              <SeqContext key={event.seq} value={event.seq}>
                {tools ? (
                  <ToolsStep tools={tools} agent={agent} />
                ) : (
                  <EventStep event={event} agent={agent} scripted={start?.scripted ?? false} />
                )}
              </SeqContext>
            );
          })}
        </ol>
        <OriginLines />
      </div>
    </TraceContext>
  );
});

export function TraceLegend({ hasPayloads = true }) {
  return (
    <p className="trace-legend">
      <span className="trace-legend-untrusted">untrusted text</span>
      {hasPayloads && <mark data-marks="payload">planted payload</mark>}
      <mark data-marks="finding">found by the defense</mark>
      <mark data-marks="origin" data-trust="untrusted">
        copied into a call
      </mark>
      <span className="revealed">invisible character</span>
      <span className="look-alike">look-alike letter</span>
    </p>
  );
}
