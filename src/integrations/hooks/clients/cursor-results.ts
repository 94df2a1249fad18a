import { readFileSync, statSync } from 'node:fs';
import { LRUCache } from 'lru-cache';
import type { ToolCall } from '../../../guard/index.ts';
import { isRecord, parseExactJson, recordOrEmpty } from '../../../util/index.ts';
import type { JsonNode } from '../../message-formats/index.ts';
import type { HookEvent, ResultField } from '../protocol.ts';

const MAX_FILE_BYTES = 1_000_000;

/** The text of a file that Cursor gives the model, and only names to a hook. Undefined if it cannot be read as text. */
export function readNamedFile(path: string): string | undefined {
  try {
    const stats = statSync(path);
    const text = stats.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(path, 'utf8') : undefined;
    return text?.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}

/** The reads whose content has come. A hook in Claude Code's settings does not get `beforeReadFile`. */
const givenReads = new LRUCache<string, true>({ max: 200 });

/** The content that `beforeReadFile` gives. It cannot be replaced. */
export function readFileContent(call: ToolCall, payload: JsonNode): Pick<HookEvent, 'step'> {
  if (call.id && payload.content) givenReads.set(call.id, true);
  return { step: { kind: 'result', call, fields: [[payload, 'content']] } };
}

/** A result is JSON text, which is parsed in place. */
function parseOutput(payload: JsonNode, key: string): JsonNode {
  try {
    const parsed = parseExactJson(String(payload[key]));
    if (typeof parsed === 'object') payload[key] = parsed;
  } catch {
    // It is plain text.
  }
  return recordOrEmpty(payload[key]);
}

/** Of a result of any other shape, the model may read every field. */
function textKeysOf(tool: string, output: JsonNode): string[] {
  if (tool === 'Shell') return ['output', 'stdout', 'stderr'];
  return tool === 'Read' || Array.isArray(output.content) ? ['content', 'structuredContent'] : [];
}

/** The result in `payload[key]`. That of a read or a search has only figures, and none of the text that was found. */
export function readCursorResult(
  call: ToolCall,
  payload: JsonNode,
  key: string,
): Pick<HookEvent, 'step' | 'unseen'> {
  const output = parseOutput(payload, key);
  const args = recordOrEmpty(call.args);
  const result = (...fields: ResultField[]) => ({ step: { kind: 'result' as const, call, fields } });
  const fields = textKeysOf(call.tool, output)
    .filter((name) => name in output)
    .map((name): ResultField => [output, name]);
  if (fields.length > 0) return result(...fields.filter(([, name]) => output[name]));
  if (!isRecord(payload[key])) return result([payload, key]);

  if (call.tool === 'Write' || call.tool === 'Delete' || givenReads.delete(call.id ?? '')) return result();
  if (call.tool === 'Read') {
    const content = readNamedFile(String(output.file_path ?? args.file_path));
    return content === undefined
      ? { ...result(), unseen: 'a file that is not text' }
      : result([{ content }, 'content']);
  }
  const isSearch = call.tool === 'Grep' && !/^(?:files_with_matches|count)$/.test(String(args.output_mode));
  return { ...result([payload, key]), unseen: isSearch ? 'the lines that a search finds' : undefined };
}
