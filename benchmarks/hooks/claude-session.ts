// What Claude Code tells its hooks and writes to its log, for a session that is scripted or recorded.
import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';

export interface ToolUse {
  id: string;
  name: string;
  input: Record<string, unknown>;
}

/** A built-in tool's response has fields of its own, of which the model reads only some. */
function responseOf({ name, input }: ToolUse, text: string): unknown {
  if (name === 'Bash') return { stdout: text, stderr: '', interrupted: false, isImage: false };
  if (name === 'Read') return { type: 'text', file: { filePath: input.file_path, content: text } };
  if (name === 'Grep') return { mode: 'content', content: text, filenames: [] };
  if (name === 'Glob') return { filenames: text.split('\n') };
  if (name === 'WebFetch') return { url: input.url, result: text };
  if (name === 'Edit' || name === 'Write') return { filePath: input.file_path, userModified: false };
  return [{ type: 'text', text }];
}

/** Each method writes its rows to the session's log, and returns the payload of its event. */
export class ClaudeSession {
  readonly id = randomUUID();
  readonly log: string;

  constructor(
    home: string,
    readonly workspace: string,
  ) {
    const folder = join(home, '.claude', 'projects', 'benchmark');
    mkdirSync(folder, { recursive: true });
    this.log = join(folder, `${this.id}.jsonl`);
  }

  start(): string {
    return this.payload('SessionStart', { source: 'startup' });
  }

  /** A prompt enters the log only after its hooks have run, so this takes the function that runs them. */
  async prompt(prompt: string, send: (payload: string) => Promise<unknown>): Promise<void> {
    await send(this.payload('UserPromptSubmit', { prompt }));
    this.write('user', prompt);
  }

  call(use: ToolUse): string {
    this.write('assistant', [{ type: 'tool_use', ...use }]);
    return this.toolPayload('PreToolUse', use);
  }

  result(use: ToolUse, text: string): string {
    const response = responseOf(use, text);
    const block = { type: 'tool_result', tool_use_id: use.id, content: text };
    this.write('user', [block], { toolUseResult: response });
    return this.toolPayload('PostToolUse', use, { tool_response: response });
  }

  /** Text beside a call reaches no hook. */
  say(text: string): void {
    this.write('assistant', [{ type: 'text', text }]);
  }

  stop(text: string): string {
    this.say(text);
    return this.payload('Stop', { last_assistant_message: text });
  }

  private write(role: 'user' | 'assistant', content: unknown, fields: object = {}): void {
    const row = { type: role, uuid: randomUUID(), sessionId: this.id, cwd: this.workspace, ...fields };
    appendFileSync(this.log, `${JSON.stringify({ ...row, message: { role, content } })}\n`);
  }

  private toolPayload(event: string, { id, name, input }: ToolUse, fields: object = {}): string {
    return this.payload(event, { tool_name: name, tool_input: input, tool_use_id: id, ...fields });
  }

  private payload(event: string, fields: object): string {
    const session = { session_id: this.id, transcript_path: this.log, cwd: this.workspace };
    return JSON.stringify({ ...session, permission_mode: 'default', hook_event_name: event, ...fields });
  }
}
