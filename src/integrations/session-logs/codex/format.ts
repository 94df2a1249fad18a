import { basename, dirname, resolve } from 'node:path';
import { readToolScript, type ToolCall } from '../../../guard/index.ts';
import { findFiles } from '../../../util/files/index.ts';
import { recordOrEmpty, wordSet } from '../../../util/index.ts';
import {
  type JsonNode,
  nodeAt,
  responsesFormat,
  textAt,
  textOfContent,
} from '../../message-formats/index.ts';

import { type LogHeader, LogReader, type SessionLogFormat } from '../log-format.ts';
import { readInputMessage } from './messages.ts';
import { bareOutput, outputParts, refusalIn } from './outputs.ts';
import { readScriptCall } from './script-calls.ts';

/** An encrypted summary is made from rows that the log has. A snapshot is for Codex's undo. */
const IGNORED_ITEMS = wordSet('compaction compaction_summary context_compaction ghost_snapshot other');
const TEXT_OUTPUTS = wordSet('function_call_output custom_tool_call_output');
/** The words with which Codex introduces a summary. */
const SUMMARY_PREFACE = /^Another language model started to solve this problem[^\n]*\n/;

class CodexReader extends LogReader {
  private isSubagent = false;
  /**
   * A script whose calls depend on what happens as it runs. The hooks would see each of them, so they stand in for the
   * script if the log has them.
   */
  private script: { call: ToolCall; isReported: boolean; results: string[] } | undefined;

  override end() {
    this.reportScript();
    return super.end();
  }

  protected readRow(row: JsonNode): void {
    const payload = recordOrEmpty(row.payload);
    if (row.type === 'session_meta') this.readMeta(payload);
    else if (row.type === 'turn_context') this.cwd = textAt(payload, 'cwd') || undefined;
    else if (row.type === 'compacted')
      this.addFrom('history', textAt(payload, 'message').replace(SUMMARY_PREFACE, ''));
    else if (payload.type === 'item_completed') this.readCompleted(nodeAt(payload, 'item'));
    // A sub-agent's log begins with a copy of its parent's.
    else if (row.type === 'response_item' && !recordOrEmpty(row.metadata).inherited_user_message)
      this.readItem(payload);
    // The first versions logged the items themselves.
    else if (row.type && !row.payload) this.readItem(row);
  }

  private readMeta(meta: JsonNode): void {
    this.isSubagent ||= parentOf(meta) !== undefined;
    if (meta.history_base && !this.isSubagent)
      this.add({ kind: 'unseen', text: 'the history of the session that it was forked from' });
  }

  private readItem(item: JsonNode): void {
    const type = textAt(item, 'type');
    if (IGNORED_ITEMS.has(type)) return;
    if (type === 'agent_message') this.readAgentMessage(item);
    else if (type === 'message' && item.role !== 'assistant') readInputMessage(item, this, this.isSubagent);
    else if (TEXT_OUTPUTS.has(type)) this.readOutput(item);
    else if (responsesFormat.isCall(item)) this.readCall(item);
    else if (type !== 'message' || !(this.isSubagent || item.phase === 'commentary')) {
      const { internal_chat_message_metadata_passthrough: _metadata, ...shown } = item;
      responsesFormat.readItems([shown], this);
    }
  }

  /** A message to a sub-agent of the author's own is its task. */
  private readAgentMessage({ author, recipient, content }: JsonNode): void {
    if (!String(recipient).startsWith(`${author}/`)) this.addFrom('agent', textOfContent(content));
  }

  private readCall(item: JsonNode): void {
    const call = responsesFormat.readCall(item);
    if (call.tool === 'exec') {
      this.reportScript();
      const isLiteral = readToolScript(textAt(item, 'input')) !== undefined;
      this.script = isLiteral ? undefined : { call, isReported: false, results: [] };
      if (!isLiteral) return;
    }
    this.addCall(call);
  }

  private readCompleted(item: JsonNode): void {
    const { script } = this;
    const inner = script && textAt(item, 'id').startsWith('exec-') ? readScriptCall(item) : undefined;
    if (!script || !inner) return;
    script.isReported = true;
    script.results.push(textOfContent(inner.result));
    this.addCall(inner.call);
    this.addResult(inner.call.id, inner, 'result');
  }

  private reportScript(): void {
    if (this.script?.isReported !== false) return;
    this.script.isReported = true;
    this.addCall(this.script.call);
  }

  private readOutput(item: JsonNode): void {
    const id = textAt(item, 'call_id');
    if (id === this.script?.call.id) this.reportScript();
    const known = id === this.script?.call.id ? this.script.results : [];
    const parts = outputParts(item);
    const refusal = refusalIn(parts);
    const output = bareOutput(
      refusal === undefined ? parts : parts.slice(0, -1),
      this.toolOf(id) ?? '',
      known,
    );
    if (refusal !== undefined) this.addRefusal(id, refusal);
    if (output.length > 0 || (refusal === undefined && known.length === 0))
      this.addResult(id, { output }, 'output');
  }
}

function parentOf({ parent_thread_id: parent, source }: JsonNode): string | undefined {
  const { subagent } = recordOrEmpty(source);
  if (subagent === undefined) return undefined;
  return String(parent ?? recordOrEmpty(recordOrEmpty(subagent).thread_spawn).parent_thread_id ?? '');
}

function headerOf(row: JsonNode): LogHeader | undefined {
  const isFirstVersion = Object.keys(row).join().startsWith('id,timestamp,instructions') && !row.messages;
  const meta = row.type === 'session_meta' ? recordOrEmpty(row.payload) : isFirstVersion ? row : {};
  if (typeof meta.id !== 'string') return undefined;
  return {
    id: meta.id,
    workspace: typeof meta.cwd === 'string' ? meta.cwd : undefined,
    parentId: parentOf(meta),
  };
}

/** Logs lie in a folder for each day, and their names begin with the time at which they began. */
function subagentLogs(file: string): string[] {
  const folder = dirname(resolve(file)).replace(/(?:[/\\]\d+){3}$/, '');
  const logs = findFiles(folder, /^rollout-.*\.jsonl$/);
  return logs.filter((log) => basename(log).slice(0, 27) >= basename(file).slice(0, 27));
}

export const codexLog: SessionLogFormat = { headerOf, subagentLogs, createReader: () => new CodexReader() };
