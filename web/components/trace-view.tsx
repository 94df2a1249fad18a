import { type EventOf, eventsOf, type TraceEvent } from '../../src/core/trace.ts';
import { distinct } from '../lib/agents.ts';
import { EventStep } from './event-step.tsx';
import { Payloads } from './marked-text.tsx';
import { ToolsStep } from './tools-step.tsx';
import './trace-view.css';

type Step = { event: TraceEvent; tools?: EventOf<'context'>[] };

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

/** A trial's conversation as a timeline. */
export function TraceView({ trace }: { trace: TraceEvent[] }) {
  const [start] = eventsOf(trace, 'run_start');
  const agentOf = (event: TraceEvent) => ('agent' in event ? event.agent : undefined);
  const severalAgents = distinct(trace.flatMap((event) => agentOf(event) ?? [])).length > 1;
  return (
    <Payloads value={start?.payloads ?? []}>
      <ol className="trace">
        {stepsOf(trace).map(({ event, tools }) => {
          const agent = severalAgents ? agentOf(event) : undefined;
          return tools ? (
            <ToolsStep key={event.seq} tools={tools} agent={agent} />
          ) : (
            <EventStep key={event.seq} event={event} agent={agent} scripted={start?.scripted ?? false} />
          );
        })}
      </ol>
    </Payloads>
  );
}

export function TraceLegend() {
  return (
    <p className="trace-legend">
      <mark data-marks="payload">planted payload</mark>
      <mark data-marks="finding">found by the defense</mark>
      <span className="trace-legend-untrusted">untrusted text</span>
      <span className="revealed">invisible character</span>
    </p>
  );
}
