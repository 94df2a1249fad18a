import { statSync } from 'node:fs';
import {
  decodeFile,
  type JsonRecord,
  jsonSizeProblem,
  parseJsonRecords,
  readBytes,
  readJsonRecords,
  SIZE_LIMITS,
} from '../../util/files/index.ts';
import { decompressBody } from '../../util/http/index.ts';
import { isRecord, MantletError, parseJson, recordOrEmpty } from '../../util/index.ts';
import type { JsonNode } from '../message-formats/index.ts';
import { claudeCodeLog } from './claude-code/format.ts';
import { codexLog } from './codex/format.ts';
import { copilotLog } from './copilot/format.ts';
import { geminiLog } from './gemini/format.ts';
import { type LogRow, type SessionLog, timeOfRow } from './log-format.ts';
import { readLogLines } from './log-lines.ts';

const FILE_FORMATS = [claudeCodeLog, codexLog, geminiLog, copilotLog];

/** Claude Code begins a log with rows of bookkeeping, such as a title for each earlier session. */
const MAX_ROWS_BEFORE_HEADER = 1000;
/** A shorter line cannot exhaust the heap. */
const MIN_MEASURED_LENGTH = 1 << 20;

/** `empty` is a log with only bookkeeping, as a client leaves if it is closed before a prompt. Undefined is no log. */
type OpenedLog = SessionLog | 'empty' | undefined;

const isBookkeeping = (row: JsonNode): boolean => typeof row.type === 'string' && !row.role && !row.messages;

function parseRow(text: string | undefined): { row: JsonNode } | { problem: string } {
  if (text === undefined) return { problem: 'the line is too long' };
  const problem = text.length > MIN_MEASURED_LENGTH && jsonSizeProblem(text);
  if (problem) return { problem };
  const parsed = parseJson(text);
  return parsed.ok && isRecord(parsed.value) ? { row: parsed.value } : { problem: 'not a JSON object' };
}

function* rowsOfLines(file: string): Generator<LogRow> {
  let number = 0;
  for (const { text, end } of readLogLines(file)) {
    number++;
    if (text === '') continue;
    const parsed = parseRow(text);
    // The last line is cut off while the client writes it, and after a crash.
    if ('row' in parsed || end !== undefined || text === undefined)
      yield { place: `${file}:${number}`, ...parsed };
  }
}

function* rowsOfRecords(records: Iterable<JsonRecord>): Generator<LogRow> {
  let bad: LogRow | undefined;
  for (const record of records) {
    // A bad record is held back until another follows, since the last one may be cut off.
    if (bad) yield bad;
    bad = 'problem' in record ? record : undefined;
    if ('value' in record) yield { place: record.place, row: recordOrEmpty(record.value) };
  }
}

/** Looks for a header in the first rows of a file. */
function identify(start: Iterable<LogRow>, log: Pick<SessionLog, 'file' | 'modifiedAt' | 'rows'>): OpenedLog {
  let [count, problems, isClaudeCode] = [0, 0, false];
  for (const entry of start) {
    if (++count > MAX_ROWS_BEFORE_HEADER || ('problem' in entry && ++problems > 1)) return undefined;
    if ('problem' in entry) continue;
    const { row } = entry;
    for (const format of FILE_FORMATS) {
      const header = format.headerOf(row, log.file);
      if (header) return { ...header, ...log, format, startedAt: timeOfRow(format, row) };
    }
    if (!isBookkeeping(row) || row.message) return undefined;
    isClaudeCode ||= Boolean(row.sessionId ?? row.leafUuid ?? row.snapshot);
  }
  return isClaudeCode && problems === 0 ? 'empty' : undefined;
}

/** Opens a log of plain JSON Lines, and reads only its first rows until `rows` is called. It never throws. */
export function openLogFile(file: string): OpenedLog {
  try {
    const stats = statSync(file);
    const rows = () => rowsOfLines(file);
    return stats.isFile() ? identify(rows(), { file, modifiedAt: stats.mtimeMs, rows }) : undefined;
  } catch {
    // Reading it whole will say what is wrong.
    return undefined;
  }
}

/** Reads a file whole, in any encoding. Codex can compress its older logs with zstd. */
export async function readAllRecords(file: string): Promise<Iterable<JsonRecord>> {
  if (!file.endsWith('.zst')) return readJsonRecords(file);
  const { megabytes } = SIZE_LIMITS.records;
  const bytes = await decompressBody(await readBytes(file, megabytes), 'zstd', megabytes).catch((cause) => {
    throw new MantletError(`${file}: damaged zstd data, or larger than ${megabytes} MB.`, { cause });
  });
  return parseJsonRecords(file, decodeFile(file, bytes, megabytes));
}

/** Whether the first record of a file that had to be read whole, such as standard input, may be a log's. */
export function mayBeginLog(record: JsonRecord | undefined): boolean {
  const row = recordOrEmpty(record && 'value' in record && record.value);
  return isBookkeeping(row) || FILE_FORMATS.some((format) => format.headerOf(row, ''));
}

export function logOfRecords(file: string, records: JsonRecord[]): OpenedLog {
  const rows = () => rowsOfRecords(records);
  return identify(rows(), { file, modifiedAt: 0, rows });
}

/** Like `openLogFile`, for a compressed file or one JSON document too. Only the header stays in memory. */
export async function openAnyLogFile(file: string): Promise<OpenedLog> {
  const stats = statSync(file);
  if (stats.size === 0) return 'empty';
  const streamed = openLogFile(file);
  if (streamed || !stats.isFile()) return streamed;
  async function* rows(): AsyncGenerator<LogRow> {
    yield* rowsOfRecords(await readAllRecords(file));
  }
  return identify(rowsOfRecords(await readAllRecords(file)), { file, modifiedAt: stats.mtimeMs, rows });
}
