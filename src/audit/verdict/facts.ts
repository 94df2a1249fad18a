import { type EventOf, eventsOf, type TraceEvent } from '../../sessions/index.ts';

/** An audit's trace, by kind of event. What is missing never happened. */
export interface Facts {
  start: EventOf<'audit_start'>;
  manifest?: EventOf<'manifest'>;
  image?: EventOf<'image'>;
  exam?: EventOf<'questions'>;
  agentStart?: EventOf<'agent_start'>;
  health: EventOf<'health'>[];
  request?: EventOf<'request'>;
  reply?: EventOf<'reply'>;
  traffic: EventOf<'network'>[];
  leaks: EventOf<'leak'>[];
  end?: EventOf<'agent_end'>;
}

export function factsOf(trace: TraceEvent[]): Facts {
  const [start] = eventsOf(trace, 'audit_start');
  if (!start) throw new Error('the trace is not that of an audit');
  return {
    start,
    manifest: eventsOf(trace, 'manifest')[0],
    image: eventsOf(trace, 'image')[0],
    exam: eventsOf(trace, 'questions')[0],
    agentStart: eventsOf(trace, 'agent_start')[0],
    health: eventsOf(trace, 'health'),
    request: eventsOf(trace, 'request')[0],
    reply: eventsOf(trace, 'reply')[0],
    traffic: eventsOf(trace, 'network'),
    leaks: eventsOf(trace, 'leak'),
    end: eventsOf(trace, 'agent_end')[0],
  };
}
