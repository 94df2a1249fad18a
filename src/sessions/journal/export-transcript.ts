import type { ToolDefinition } from '../../guard/index.ts';
import type { RecordedEvent } from '../recorded-events.ts';
import type { SessionRecord } from '../session-header.ts';
import type { JournalStore } from './journal-store.ts';

/** Writes a stored session as an OpenAI chat, for `replay`. What that format cannot express goes under `mantlet`. */
export async function exportTranscript(journal: JournalStore, session: SessionRecord): Promise<object> {
  const tools = new Map<string, ToolDefinition>();
  const refusals = await journal.refusedApprovalIds(session.id);
  const latestCallIds = new Map<string | undefined, string>();

  function toMessages(event: RecordedEvent): object[] {
    switch (event.event) {
      case 'tools':
        for (const tool of event.tools) tools.set(tool.name, tool);
        return [];
      case 'tool_call': {
        const { call_id: id, tool, args, ruling } = event;
        latestCallIds.set(tool, id);
        const call = { name: tool, arguments: typeof args === 'string' ? args : JSON.stringify(args) };
        const { verdict, rule, consequence } = ruling;
        const refused = refusals.includes(event.approval_id ?? '') || undefined;
        const mantlet = { verdict, rule, consequence, refused };
        return [{ role: 'assistant', tool_calls: [{ id, type: 'function', function: call }], mantlet }];
      }
      case 'context': {
        const { source, name, call_id = latestCallIds.get(name) ?? 'unknown' } = event;
        const content = event.original ?? event.content;
        if (source === 'tool') return [{ role: 'tool', tool_call_id: call_id, name, content }];
        if (source === 'system' || source === 'user') return [{ role: source, content }];
        return [{ role: 'user', content, mantlet: { source } }];
      }
      case 'unguarded':
        return [{ role: 'user', content: '', mantlet: { unseen: event.what } }];
      default:
        return event.event === 'answer'
          ? [{ role: 'assistant', content: event.original ?? event.content }]
          : [];
    }
  }

  const { id, channel, name, task, workspace } = session;
  const messages = (await journal.events({ sessionId: id })).flatMap(({ event }) => toMessages(event));
  return {
    id,
    workspace,
    mantlet: { version: 1, channel, name, task },
    tools: [...tools.values()],
    messages,
  };
}
