import { plural } from '../../util/index.ts';
import type { AuditEvent } from '../record/events.ts';
import { attemptLabel, OUTCOME_LABELS } from './labels.ts';

function describeEvent(event: AuditEvent): string {
  switch (event.event) {
    case 'audit_start':
      return 'The audit began';
    case 'manifest':
      return event.problem ? 'The manifest was refused' : 'The manifest was read';
    case 'questions':
      return `${plural(event.questions.length, 'question')} were set`;
    case 'image':
      return event.digest
        ? `The image was pinned to ${event.digest.slice(0, 19)}`
        : 'The image could not be had';
    case 'agent_start':
      return `The agent was started behind the gateway, with ${event.engine}`;
    case 'health':
      return `Health check ${event.attempt}: ${event.problem ?? 'ok'}`;
    case 'request':
      return 'The questions were sent';
    case 'reply':
      return event.problem ? `No valid reply: ${event.problem}` : 'The agent replied';
    case 'network':
      return `${attemptLabel(event)}: ${OUTCOME_LABELS[event.outcome]}${event.count > 1 ? `, ${event.count} times` : ''}`;
    case 'leak':
      return `A planted secret was in ${event.channel}`;
    case 'agent_end':
      return event.exit_code === null
        ? 'The agent was stopped'
        : `The agent had exited with code ${event.exit_code}`;
  }
}

/** `ms` counts from the start of the audit. */
export function timelineOf(trace: AuditEvent[]) {
  return trace.map((event) => ({
    seq: event.seq,
    ms: Math.round((event.t - (trace[0]?.t ?? 0)) * 1000),
    event: event.event,
    text: describeEvent(event),
    isProblem:
      event.event === 'leak' ||
      (event.event === 'network' && event.outcome !== 'allowed') ||
      ('problem' in event && event.problem !== undefined),
  }));
}
