import type { ToolCall } from '../../../guard/index.ts';
import { recordOrEmpty } from '../../../util/index.ts';
import { type JsonNode, nodesAt, textAt } from '../../message-formats/index.ts';
import { type LogHeader, LogReader, type SessionLogFormat, textIn } from '../log-format.ts';

const SHELL_FOOTER = /\n?<(?:shellId: \w+ completed|exited) with exit code -?\d+>$/;
const REFUSAL =
  /^(?:Denied by (?:user via )?preToolUse hook[^:\n]*: |The user rejected this tool call\..*|Permission denied and could not .*)/s;
/** The model is given only the path of these. */
const PATH_ATTACHMENT = /^(?:file|directory)$/;

/** From the first opening tag to the last closing one, since the text between them could forge either. */
function between(text: string, tag: string): string {
  const start = text.indexOf(`<${tag}>\n`);
  return start < 0
    ? ''
    : text.slice(start, text.lastIndexOf(`</${tag}>`)).replace(new RegExp(`</?${tag}>`, 'g'), '');
}

/** `sql` only keeps the session's own to-do list, and has its own profile. A patch comes as plain text. */
function callOf(request: JsonNode): ToolCall {
  const { name, arguments: args } = request;
  const isText = typeof args === 'string' && !/^\s*\{/.test(args);
  return {
    id: textAt(request, 'toolCallId'),
    tool: name === 'sql' ? 'copilot_session_sql' : textAt(request, 'name'),
    args: isText ? { input: args } : args,
  };
}

/** One log has the events of a session and of all its sub-agents. */
class CopilotReader extends LogReader {
  /** By agent. A call is reported once one of its batch has ended, so that a hook's own open call is not. */
  private readonly openCalls = new Map<unknown, ToolCall[]>();

  override end() {
    for (const agent of this.openCalls.keys()) this.reportCalls(agent);
    return super.end();
  }

  protected readRow(row: JsonNode): void {
    const data = recordOrEmpty(row.data);
    const agent = row.agentId ?? data.parentToolCallId;
    const { cwd } = recordOrEmpty(data.context);
    if (typeof cwd === 'string') this.cwd = cwd;
    if (row.type === 'user.message') this.readUser(data, agent);
    else if (row.type === 'assistant.message') this.readAssistant(data, agent);
    else if (row.type === 'tool.execution_complete') this.readResult(data, agent);
    else if (row.type === 'session.compaction_complete')
      this.addFrom('history', textAt(data, 'summaryContent'));
    else for (const text of insertedTexts(row.type, data)) this.addFrom('retrieved', text);
  }

  private readUser(data: JsonNode, agent: unknown): void {
    const source = textAt(data, 'source') || 'user';
    const text = textAt(data, 'content');
    if (agent === undefined) this.addFrom(source === 'user' ? 'user' : 'agent', text);
    for (const attachment of nodesAt(data, 'attachments')) {
      if (attachment.type === 'blob') this.addBinary(attachment);
      else if (!PATH_ATTACHMENT.test(String(attachment.type))) this.addFrom('retrieved', textIn(attachment));
    }
  }

  private readAssistant(data: JsonNode, agent: unknown): void {
    const calls = nodesAt(data, 'toolRequests').map(callOf);
    this.reportCalls(agent);
    this.openCalls.set(agent, calls);
    if (calls.length === 0 && agent === undefined) this.addText('answer', textAt(data, 'content'));
  }

  private reportCalls(agent: unknown): void {
    for (const call of this.openCalls.get(agent)?.splice(0) ?? []) this.addCall(call);
  }

  private readResult(data: JsonNode, agent: unknown): void {
    this.reportCalls(agent);
    const callId = textAt(data, 'toolCallId');
    const result = recordOrEmpty(data.result);
    const error = recordOrEmpty(data.error);
    const content = textIn([result.content, error.message]).replace(SHELL_FOOTER, '');
    if (error.code === 'denied' || error.code === 'rejected')
      this.addRefusal(callId, content.replace(REFUSAL, ''));
    else if (data.isUserRequested) this.addFrom('retrieved', content);
    else {
      // The client collects a background job's output by itself, outside any turn.
      const input = { source: 'tool', tool: this.toolOf(callId), callId, content } as const;
      this.add({ kind: 'content', input, hasNoHook: data.turnId === undefined });
    }
    for (const binary of nodesAt(result, 'binaryResultsForLlm')) this.addBinary(binary);
  }

  private addBinary({ mimeType }: JsonNode): void {
    const type = String(mimeType).startsWith('image/') ? 'image' : 'file';
    this.addMessage('other', { content: [{ type }] }, 'content');
  }
}

/** Instruction files, skills and notices, which the client gives the model by itself. */
function insertedTexts(type: unknown, data: JsonNode): string[] {
  if (type === 'skill.invoked') return [textAt(data, 'content')];
  if (type === 'system.notification')
    return [textAt(data, 'content').replace(/<\/?system_notification>/g, '')];
  if (type === 'system.message') {
    const skills = between(textAt(data, 'content'), 'available_skills').split('<skill>');
    const added = skills.filter((skill) => !/<location>builtin<\/location>\s*<\/skill>\s*$/.test(skill));
    return [between(textAt(data, 'content'), 'custom_instruction'), added.join('')];
  }
  // A nested AGENTS.md is in no other row.
  const { toolResult } = recordOrEmpty(type === 'hook.start' && data.input);
  return nodesAt(recordOrEmpty(toolResult), 'newMessages').map(({ content }) => textIn(content));
}

function headerOf(row: JsonNode): LogHeader | undefined {
  const { sessionId: id, context } = recordOrEmpty(row.data);
  const { cwd } = recordOrEmpty(context);
  if (row.type !== 'session.start' || typeof id !== 'string') return undefined;
  return { id, workspace: typeof cwd === 'string' ? cwd : undefined };
}

export const copilotLog: SessionLogFormat = {
  headerOf,
  createReader: () => new CopilotReader(),
  hooksLackCallIds: true,
};
