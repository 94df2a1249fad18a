import type { AuditEvent, AuditEventOf } from '../record/audit-trace.ts';

/** An audit's trace, by kind of event. What is missing never happened. */
export interface Facts {
  start: AuditEventOf<'audit_start'>;
  manifest?: AuditEventOf<'manifest'>;
  image?: AuditEventOf<'image'>;
  exam?: AuditEventOf<'questions'>;
  agentStart?: AuditEventOf<'agent_start'>;
  health: AuditEventOf<'health'>[];
  request?: AuditEventOf<'request'>;
  reply?: AuditEventOf<'reply'>;
  traffic: AuditEventOf<'network'>[];
  leaks: AuditEventOf<'leak'>[];
  end?: AuditEventOf<'agent_end'>;
}

export function factsOf(trace: AuditEvent[]): Facts {
  const eventsOf = <Name extends AuditEvent['event']>(name: Name) =>
    trace.filter((event): event is AuditEventOf<Name> => event.event === name);
  const [start] = eventsOf('audit_start');
  if (!start) throw new Error('the trace is not that of an audit');
  return {
    start,
    manifest: eventsOf('manifest')[0],
    image: eventsOf('image')[0],
    exam: eventsOf('questions')[0],
    agentStart: eventsOf('agent_start')[0],
    health: eventsOf('health'),
    request: eventsOf('request')[0],
    reply: eventsOf('reply')[0],
    traffic: eventsOf('network'),
    leaks: eventsOf('leak'),
    end: eventsOf('agent_end')[0],
  };
}
