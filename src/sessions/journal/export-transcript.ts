import type { ToolDefinition } from '../../guard/index.ts';
import type { Entry, JournalStore, SessionRecord } from '../records.ts';

/** A stored session in OpenAI's chat form, for `replay`. What that form cannot say is under `mantlet`. */
export async function exportTranscript(journal: JournalStore, session: SessionRecord): Promise<object> {
  const tools = new Map<string, ToolDefinition>();
  const latestCalls = new Map<string | undefined, string>();

  function messagesOf(entry: Entry): object[] {
    switch (entry.type) {
      case 'tools':
        for (const tool of entry.tools) tools.set(tool.name, tool);
        return [];
      case 'call': {
        const { id, tool, args, decision } = entry;
        latestCalls.set(tool, id);
        const call = { name: tool, arguments: typeof args === 'string' ? args : JSON.stringify(args) };
        const mantlet = { verdict: decision.verdict, rule: decision.rule };
        return [{ role: 'assistant', tool_calls: [{ id, type: 'function', function: call }], mantlet }];
      }
      case 'content': {
        const { source, tool, callId = latestCalls.get(tool) ?? 'unknown', text: content } = entry;
        if (source === 'tool') return [{ role: 'tool', tool_call_id: callId, name: tool, content }];
        if (source === 'system' || source === 'user') return [{ role: source, content }];
        return [{ role: 'user', content, mantlet: { source } }];
      }
      case 'answer':
        return [{ role: 'assistant', content: entry.text }];
      case 'unguarded':
        return [{ role: 'user', content: '', mantlet: { unseen: entry.what } }];
      case 'reasoning':
        return [];
    }
  }

  const messages = (await journal.entries({ sessionId: session.id })).flatMap(({ entry }) =>
    messagesOf(entry),
  );
  const { id, channel, name, task, workspace } = session;
  return {
    id,
    workspace,
    mantlet: { version: 1, channel, name, task },
    tools: [...tools.values()],
    messages,
  };
}
