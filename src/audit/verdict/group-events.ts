import type { AuditEvent, AuditEventOf } from '../record/events.ts';

/** Sorts an audit's events by kind. An event is undefined if the audit did not get that far. */
export function groupEvents(trace: AuditEvent[]) {
  const all = <Name extends AuditEvent['event']>(name: Name) =>
    trace.filter((event): event is AuditEventOf<Name> => event.event === name);
  const [start] = all('audit_start');
  if (!start) throw new Error('the trace is not that of an audit');
  return {
    start,
    manifest: all('manifest')[0],
    image: all('image')[0],
    questionnaire: all('questions')[0],
    agentStart: all('agent_start')[0],
    lastHealthCheck: all('health').at(-1),
    request: all('request')[0],
    reply: all('reply')[0],
    traffic: all('network'),
    leaks: all('leak'),
    end: all('agent_end')[0],
  };
}
export type GroupedEvents = ReturnType<typeof groupEvents>;
