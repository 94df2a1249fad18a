import { callEvent, type RecordedEvent, textFields } from '../recorded-events.ts';

// The JSON form of a recorded event in the store, in `sessions show --json` and in `GET /decisions`.
// It is a released format, so its field names differ from those of trace.jsonl and must stay.

export type EventJson = ReturnType<typeof eventToJson>;

export function eventToJson({ t = 0, ...event }: RecordedEvent) {
  const at = Math.round(t * 1000);
  if (event.event === 'tools') return { type: event.event, at, tools: event.tools, findings: event.findings };
  if (event.event === 'unguarded') return { type: event.event, at, what: event.what };
  if (event.event === 'tool_call') {
    const { call_id: id, tool, args, approval_id: approvalId, past: isPast } = event;
    const { degradation, ...decision } = event.ruling;
    return { type: 'call' as const, at, id, tool, args, decision, approvalId, isPast, degradation };
  }
  const { content, original, findings } = event;
  const altered = original !== undefined;
  const texts = { text: original ?? content, seen: altered ? content : undefined };
  if (event.event !== 'context') return { type: event.event, at, ...texts, findings };
  const { source, name: tool, call_id: callId } = event;
  return { type: 'content' as const, at, source, tool, callId, ...texts, altered, findings };
}

export function eventFromJson(json: EventJson): RecordedEvent {
  const t = json.at / 1000;
  if (json.type === 'tools') return { t, event: json.type, tools: json.tools, findings: json.findings };
  if (json.type === 'unguarded') return { t, event: json.type, what: json.what };
  if (json.type === 'call') {
    const event = callEvent(json, { ...json.decision, degradation: json.degradation });
    return { t, ...event, approval_id: json.approvalId, past: json.isPast };
  }
  const fields = textFields(json.text, json.seen, json.findings);
  if (json.type !== 'content') return { t, event: json.type, ...fields };
  return {
    t,
    event: 'context',
    agent: 'agent',
    source: json.source,
    name: json.tool,
    call_id: json.callId,
    ...fields,
  };
}
