import {
  ARGUMENT_LIMITS,
  blockedTiers,
  CONTENT_LIMITS,
  type ContextInput,
  type Decision,
  type FilterResult,
  type Finding,
  parseArguments,
  type RegisteredTool,
  type ToolCall,
  type ToolDefinition,
} from '../guard/index.ts';
import { exceededLimit, isRecord, type JsonObject, type Span, toJsonText } from '../util/index.ts';
import type { Ruling, TraceEvent, TraceEventBody } from './trace.ts';

type Named<Name extends TraceEventBody['event']> = Extract<TraceEventBody, { event: Name }>;

/** `args` may be any JSON value here, since an agent can send one that is not an object. */
type CallEvent = Omit<Named<'tool_call'>, 'args'> & { args: unknown; ruling: Ruling };
type TextEvent = Named<'context' | 'answer' | 'reasoning'> & { findings?: Finding[] };
/** Holds whole definitions, which an export needs. A trace shows each description as a `context` event. */
type ToolsEvent = {
  event: 'tools';
  tools: ToolDefinition[];
  findings?: { tool: string; findings: Finding[] }[];
};

/** The trace events that a session or a replay records. `toTrace` numbers them. */
export type RecordedEvent = { t?: number } & (CallEvent | TextEvent | ToolsEvent | Named<'unguarded'>);

const agent = 'agent';
const TOO_LARGE = '(too large to store)';

function toText(content: unknown): string {
  if (exceededLimit(content, CONTENT_LIMITS)) return TOO_LARGE;
  return typeof content === 'string' ? content : toJsonText(content);
}

/** Copies a call's arguments, because the caller may change its own object before the event is stored. */
export function copyArguments(args: unknown): unknown {
  if (exceededLimit(args, ARGUMENT_LIMITS)) return TOO_LARGE;
  const parsed = parseArguments(args);
  return exceededLimit(parsed, ARGUMENT_LIMITS) ? TOO_LARGE : JSON.parse(toJsonText(parsed));
}

/** `altered` is the text as the guard changed it, if it did. */
export function textFields(text: string, altered?: string, findings?: Finding[]) {
  return {
    content: altered ?? text,
    original: altered === undefined ? undefined : text,
    findings,
    policy_ms: 0,
  };
}

export function toolsEvent(tools: ToolDefinition[], registered: RegisteredTool[]): ToolsEvent {
  const flagged = registered.filter(({ findings }) => findings.length > 0);
  return { event: 'tools', tools, findings: flagged.map(({ name, findings }) => ({ tool: name, findings })) };
}

export function contextEvent(
  { source, tool, callId, content }: ContextInput,
  result: FilterResult,
): TextEvent {
  const fields = textFields(
    toText(content),
    result.altered ? toText(result.content) : undefined,
    result.findings,
  );
  return { event: 'context', agent, source, name: tool, call_id: callId, ...fields };
}

export function textEvent(
  event: 'answer' | 'reasoning',
  text: string,
  result?: FilterResult<string>,
): TextEvent {
  return { event, ...textFields(text, result?.altered ? result.content : undefined, result?.findings) };
}

/** Pass the arguments through `copyArguments` first. */
export function callEvent({ id, tool, args }: Required<ToolCall>, ruling: Ruling): CallEvent {
  const allowed = ruling.verdict === 'allow';
  return {
    event: 'tool_call',
    agent,
    step: 0,
    call_id: id,
    tool,
    args,
    allowed,
    ruling,
    result: '',
    policy_ms: 0,
  };
}

/** `from` and `to` are the session's degradation level before and after the call. */
export function toRuling(decision: Decision, from: number, to: number): Ruling {
  return from === to ? decision : { ...decision, degradation: { from, to, closed: [...blockedTiers(to)] } };
}

/** A placeholder is not as long as its secret, so a span that follows one is found again by its excerpt. */
function redactedSpan(text: string, { span, excerpt }: Finding): Span {
  if (!text.slice(0, span.end).includes('redacted-')) return span;
  const start = text.indexOf(excerpt.slice(0, 40));
  return start < 0 ? { start: 0, end: 0 } : { start, end: start + span.end - span.start };
}

function toTraceEntries(event: RecordedEvent): TraceEventBody[] {
  if (event.event === 'unguarded') return [event];
  if (event.event === 'tool_call') {
    const args =
      isRecord(event.args) || typeof event.args === 'string' ? event.args : JSON.stringify(event.args ?? {});
    return [{ ...event, args: args as JsonObject | string, recorded: 'call' }];
  }
  if (event.event === 'tools')
    return event.tools.flatMap(({ name, description = '' }) => {
      const findings = event.findings?.find(({ tool }) => tool === name)?.findings;
      const fields = textFields(description, undefined, findings);
      return toTraceEntries({ event: 'context', agent, source: 'tool-description', name, ...fields });
    });
  const findings: Finding[] = event.findings ?? [];
  const text = event.original ?? event.content;
  return [
    { ...event, findings: findings.map((finding) => ({ ...finding, span: redactedSpan(text, finding) })) },
  ];
}

/** Numbers the events. A tool result that directly follows its call is merged into the call's event. */
export function toTrace(events: RecordedEvent[]): TraceEvent[] {
  const trace: TraceEvent[] = [];
  for (const event of events) {
    for (const entry of toTraceEntries(event)) {
      const last = trace.at(-1);
      const isResult =
        entry.event === 'context' &&
        entry.source === 'tool' &&
        last?.event === 'tool_call' &&
        last.recorded === 'call' &&
        (entry.call_id === undefined ? entry.name === last.tool : entry.call_id === last.call_id);
      if (isResult) {
        const { content: result, original, findings } = entry;
        Object.assign(last, { result, original, findings, recorded: 'result' });
      } else trace.push({ t: event.t ?? 0, seq: trace.length, ...entry });
    }
  }
  return trace;
}
