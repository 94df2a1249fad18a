import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { findFiles } from '../../../util/files/index.ts';
import { recordOrEmpty } from '../../../util/index.ts';
import { type JsonNode, nodesAt, textAt } from '../../message-formats/index.ts';
import { type LogHeader, LogReader, type SessionLogFormat, textIn } from '../log-format.ts';

const FINISHED = /^(?:success|error|cancelled)$/;
const REFUSAL = /^(?:Tool execution blocked: |\[Operation Cancelled\].*|Tool execution denied by policy.*)/;
/** Gemini CLI marks up outside text, and escapes these tags inside it. */
const MARKUP = /<\/?(?:untrusted|session|loaded|project)_context>\n?/g;
/** Gemini CLI's own lines in the context of a session, and around a command's output. */
const FIXED_LINES = new RegExp(
  `^(?:${[
    /This is the Gemini CLI\. We are setting up the context for our chat\./,
    /Showing up to \d+ items \(files \+ folders\)\. Folders or files indicated with \.\.\. contain more items not shown, were ignored, or the display limit \(\d+ items\) was reached\./,
    /The following are instructions provided by the tool server '[\w.-]{1,64}':/,
    /---\[(?:start|end) of server instructions\]---/,
    /Process Group PGID: \d+|Output: \(empty\)/,
  ]
    .map(({ source }) => source)
    .join('|')})$`,
  'gm',
);
const INSERTED =
  /^\s*(?:<(?:session_context|loaded_context|hook_context)>|I ran the following shell command:|User steering update:)/;
/** An MCP tool's error repeats the call before the server's answer. */
const MCP_ERROR = /^MCP tool '.*? with response: (?=\[\{"functionResponse":)/s;
const FILES_HEADING = '--- Content from referenced files ---';

const bare = (text: string): string => text.replace(MARKUP, '').replace(FIXED_LINES, '').trim();

function partsOf(content: unknown): JsonNode[] {
  return [content ?? []]
    .flat()
    .map((part) => (typeof part === 'string' ? { text: part } : recordOrEmpty(part)));
}

const textOf = (parts: JsonNode[]): string => parts.map((part) => textAt(part, 'text')).join('');

/** Gives each image or file in the form that the other formats have. */
function attachmentsIn(parts: JsonNode[]): JsonNode[] {
  return parts
    .filter(({ inlineData, fileData }) => inlineData ?? fileData)
    .map(({ inlineData }) => /^(?:image|audio|video)/.exec(String(recordOrEmpty(inlineData).mimeType))?.[0])
    .map((type = 'file') => ({ type }));
}

/** A message is logged again whenever it changes, as when one of its calls ends. */
class GeminiReader extends LogReader {
  private isSubagent = false;
  private readonly known = new Set<unknown>();

  protected readRow(row: JsonNode): void {
    this.isSubagent ||= row.kind === 'subagent';
    const messages = [row, ...nodesAt(row, 'messages'), ...nodesAt(recordOrEmpty(row.$set), 'messages')];
    for (const message of messages) {
      if (message.type === 'gemini') this.readModel(message);
      else if (message.type === 'user' && this.isNew(message)) this.readUser(message);
    }
  }

  private isNew({ id }: JsonNode): boolean {
    const isNew = id === undefined || !this.known.has(id);
    this.known.add(id);
    return isNew;
  }

  private readUser({ content, displayContent }: JsonNode): void {
    const parts = partsOf(content);
    // The row of the calls has their results too, but not a background command's output, which may come with them.
    if (parts.some(({ functionResponse }) => functionResponse)) {
      this.addFrom('retrieved', textOf(parts.filter(({ text }) => INSERTED.test(String(text)))));
      return;
    }
    this.addMessage('other', { content: attachmentsIn(parts) }, 'content');
    const text = textOf(parts);
    const typed = textOf(partsOf(displayContent));
    if (this.isSubagent)
      this.addFrom('retrieved', bare(textOf(parts.filter((part) => INSERTED.test(String(part.text))))));
    else if (INSERTED.test(text)) this.addFrom('retrieved', bare(text));
    else if (text.trimStart().startsWith('<state_snapshot>')) this.addFrom('history', text);
    // The guard itself tells a prompt from the files that were pasted after it.
    else if (typed === '' || text === typed || text.startsWith(`${typed}\n${FILES_HEADING}`))
      this.addFrom('user', text);
    else {
      this.addFrom('user', typed);
      this.addFrom('retrieved', text);
    }
  }

  private readModel(message: JsonNode): void {
    const calls = nodesAt(message, 'toolCalls');
    if (calls.length === 0 && !this.isSubagent) this.addText('answer', textOf(partsOf(message.content)));
    const finished = calls.filter((call) => FINISHED.test(String(call.status)) && this.isNew(call));
    for (const call of finished)
      this.addCall({ id: textAt(call, 'id'), tool: textAt(call, 'name'), args: call.args });
    for (const call of finished) this.readResult(call);
  }

  private readResult(call: JsonNode): void {
    const parts = partsOf(call.result);
    const responses = parts.map(({ functionResponse }) => recordOrEmpty(functionResponse));
    const text = textIn([responses.map(({ response }) => response), textOf(parts)]);
    const attachments = attachmentsIn([
      ...parts,
      ...responses.flatMap((response) => partsOf(response.parts)),
    ]);
    if (call.status !== 'success' && REFUSAL.test(text))
      this.addRefusal(textAt(call, 'id'), text.replace(REFUSAL, ''));
    else
      this.addResult(
        call.id,
        {
          content: [
            { type: 'text', text: bare(call.status === 'error' ? text.replace(MCP_ERROR, '') : text) },
            ...attachments,
          ],
        },
        'content',
      );
  }
}

/** The folder above `chats` has a file that names the project. */
function workspaceOf(chats: string): string | undefined {
  try {
    return readFileSync(join(dirname(chats), '.project_root'), 'utf8').trim() || undefined;
  } catch {
    return undefined;
  }
}

function headerOf({ sessionId: id, projectHash, kind }: JsonNode, file: string): LogHeader | undefined {
  if (typeof id !== 'string' || typeof projectHash !== 'string') return undefined;
  if (kind !== 'subagent') return { id, workspace: workspaceOf(dirname(file)) };
  return { id, workspace: workspaceOf(dirname(dirname(file))), parentId: basename(dirname(file)) };
}

export const geminiLog: SessionLogFormat = {
  headerOf,
  createReader: () => new GeminiReader(),
  subagentLogs: (file, { id }) => findFiles(join(dirname(file), basename(id)), /\.jsonl?$/),
  // A message keeps the time at which it began, and a sub-agent runs before its call ends.
  timeOf: ({ toolCalls, timestamp }) => recordOrEmpty([toolCalls].flat().at(-1)).timestamp ?? timestamp,
  hooksLackCallIds: true,
};
