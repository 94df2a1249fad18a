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
const HEADER_CHUNK_BYTES = 1 << 15;
/** A shorter line cannot exhaust the heap. */
const MIN_MEASURED_LENGTH = 1 << 20;

const isBookkeeping = (row: JsonNode): boolean => typeof row.type === 'string' && !row.role && !row.messages;

function parseRow(text: string | undefined): { row: JsonNode } | { problem: string } {
  if (text === undefined) return { problem: 'the line is too long' };
  const problem = text.length > MIN_MEASURED_LENGTH && jsonSizeProblem(text);
  if (problem) return { problem };
  const parsed = parseJson(text);
  return parsed.ok && isRecord(parsed.value) ? { row: parsed.value } : { problem: 'not a JSON object' };
}

async function* rowsOfLines(file: string, chunkBytes?: number): AsyncGenerator<LogRow> {
  let number = 0;
  for await (const { text, end } of readLogLines(file, 0, chunkBytes)) {
    number++;
    if (text === '') continue;
    const parsed = parseRow(text);
    // The last line is cut off while the client writes it, and after a crash.
    if ('row' in parsed || end !== undefined) yield { place: `${file}:${number}`, ...parsed };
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

/** Codex can compress its older logs with zstd. */
export async function readAllRecords(file: string): Promise<Iterable<JsonRecord>> {
  if (!file.endsWith('.zst')) return readJsonRecords(file);
  const { megabytes } = SIZE_LIMITS.records;
  const bytes = await decompressBody(await readBytes(file, megabytes), 'zstd', megabytes).catch((cause) => {
    throw new MantletError(`${file}: damaged zstd data, or larger than ${megabytes} MB.`, { cause });
  });
  return parseJsonRecords(file, decodeFile(file, bytes, megabytes));
}

type LogStart = Omit<SessionLog, 'rows' | 'modifiedAt'>;

/** `empty` is a log with only bookkeeping, as a client leaves when it is closed before the first prompt. */
async function findHeader(
  file: string,
  rows: AsyncIterable<LogRow> | Iterable<LogRow>,
): Promise<LogStart | 'empty' | undefined> {
  let [count, problems, isClaudeCode] = [0, 0, false];
  for await (const entry of rows) {
    if (++count > MAX_ROWS_BEFORE_HEADER) return undefined;
    if ('problem' in entry) {
      if (++problems > 1) return undefined;
      continue;
    }
    const { row } = entry;
    for (const format of FILE_FORMATS) {
      const header = format.headerOf(row, file);
      if (header) return { ...header, file, format, startedAt: timeOfRow(format, row) };
    }
    if (!isBookkeeping(row)) return undefined;
    isClaudeCode ||= Boolean(row.sessionId ?? row.leafUuid ?? row.snapshot);
  }
  return isClaudeCode && problems === 0 ? 'empty' : undefined;
}

/** Recognises a log by its first rows, and reads no more until `rows` is called. Undefined for any other file. */
export async function openLogFile(file: string): Promise<SessionLog | 'empty' | undefined> {
  const stats = statSync(file);
  if (!stats.isFile()) return undefined;
  const start = await findHeader(file, rowsOfLines(file, HEADER_CHUNK_BYTES));
  return typeof start === 'object'
    ? { ...start, modifiedAt: stats.mtimeMs, rows: () => rowsOfLines(file) }
    : start;
}

/** Whether the first record of a file that had to be read whole, such as standard input, may be a log's. */
export function mayBeginLog(record: JsonRecord | undefined): boolean {
  const row = recordOrEmpty(record && 'value' in record && record.value);
  return isBookkeeping(row) || FILE_FORMATS.some((format) => format.headerOf(row, ''));
}

export async function logOfRecords(
  file: string,
  records: JsonRecord[],
): Promise<SessionLog | 'empty' | undefined> {
  const start = await findHeader(file, rowsOfRecords(records));
  return typeof start === 'object'
    ? { ...start, modifiedAt: start.startedAt, rows: () => rowsOfRecords(records) }
    : start;
}

/** Like `openLogFile`, and for any form of file. Only the header stays in memory. */
export async function openAnyLogFile(file: string): Promise<SessionLog | 'empty' | undefined> {
  const stats = statSync(file);
  if (stats.size === 0) return 'empty';
  const streamed = await openLogFile(file);
  if (streamed || !stats.isFile()) return streamed;
  const start = await findHeader(file, rowsOfRecords(await readAllRecords(file)));
  async function* rows(): AsyncGenerator<LogRow> {
    yield* rowsOfRecords(await readAllRecords(file));
  }
  return typeof start === 'object' ? { ...start, modifiedAt: stats.mtimeMs, rows } : start;
}
