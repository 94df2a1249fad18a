import type { Finding } from '../guard/index.ts';
import { isRecord, type Span } from '../util/index.ts';
import type { Entry } from './records.ts';
import { rulingOf } from './ruling.ts';
import type { EventOf, Filtered, TraceEntry, TraceEvent } from './trace.ts';

const agent = 'agent';

/** A placeholder is not as long as its secret, so a span that follows one is found again by its words. */
function spanIn(text: string, { span, excerpt }: Finding): Span {
  if (!text.slice(0, span.end).includes('redacted-')) return span;
  const start = text.indexOf(excerpt.slice(0, 40));
  return start < 0 ? { start: 0, end: 0 } : { start, end: start + span.end - span.start };
}

function filtered({
  text,
  seen,
  findings = [],
}: {
  text: string;
  seen?: string;
  findings?: Finding[];
}): { content: string } & Filtered {
  return {
    content: seen ?? text,
    original: seen === undefined ? undefined : text,
    findings: findings.map((each) => ({
      rule: each.rule,
      severity: each.severity,
      reason: each.reason,
      span: spanIn(text, each),
    })),
    policy_ms: 0,
  };
}

function entriesOf(entry: Entry): TraceEntry[] {
  switch (entry.type) {
    case 'tools':
      return entry.tools.map(({ name, description: text = '' }) => ({
        event: 'context',
        agent,
        source: 'tool-description',
        name,
        ...filtered({ text, findings: entry.findings?.find(({ tool }) => tool === name)?.findings }),
      }));
    case 'content':
      return [
        {
          event: 'context',
          agent,
          source: entry.source,
          name: entry.tool,
          call_id: entry.callId,
          ...filtered(entry),
        },
      ];
    case 'call': {
      const { id: call_id, tool, args, decision, degradation } = entry;
      return [
        {
          event: 'tool_call',
          agent,
          step: 0,
          call_id,
          tool,
          args: (isRecord(args) || typeof args === 'string'
            ? args
            : JSON.stringify(args ?? {})) as EventOf<'tool_call'>['args'],
          allowed: decision.verdict === 'allow',
          ruling: rulingOf(decision, degradation),
          recorded: 'call',
          past: entry.isPast,
          result: '',
          policy_ms: 0,
        },
      ];
    }
    case 'answer':
    case 'reasoning':
      return [{ event: entry.type, ...filtered(entry) }];
    case 'unguarded':
      return [{ event: 'unguarded', what: entry.what }];
  }
}

/** What a session read and decided, as a trace. A result that comes straight after its call joins it. */
export function traceOf(entries: Entry[]): TraceEvent[] {
  const trace: TraceEvent[] = [];
  for (const entry of entries) {
    const last = trace.at(-1);
    const isResult =
      entry.type === 'content' &&
      entry.source === 'tool' &&
      last?.event === 'tool_call' &&
      last.recorded === 'call' &&
      (entry.callId === undefined ? entry.tool === last.tool : entry.callId === last.call_id);
    if (isResult) {
      const { content: result, ...rest } = filtered(entry);
      Object.assign(last, { result, ...rest, recorded: 'result' });
    } else
      for (const each of entriesOf(entry)) trace.push({ t: entry.at / 1000, seq: trace.length, ...each });
  }
  return trace;
}
