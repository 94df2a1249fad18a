import {
  hasMessages,
  type ReplayInput,
  splitTranscripts,
  type ToolList,
  toolListIn,
  transcriptOfLog,
} from '../../integrations/replay/index.ts';
import {
  type LoggedSession,
  logOfRecords,
  mayBeginLog,
  openLogFile,
  readAllRecords,
  withSubagentLogs,
} from '../../integrations/session-logs/index.ts';
import { findFiles, inputName, isFolder, type JsonRecord } from '../../util/files/index.ts';
import { type Locator, MantletError, oneLineMessage, plural } from '../../util/index.ts';
import type { InputProcessor } from '../inputs.ts';
import { log } from '../terminal.ts';

interface TranscriptVisitor {
  onTranscript(transcript: ReplayInput): Promise<void>;
  /** Without it, a tool list is not an input. */
  onToolList?(list: ToolList, locate: Locator): void;
}

const JSON_FILE = /\.(?:jsonl?|ndjson)(?:\.gz|\.zst)?$/i;

/** Gives the first item, and all the items again, since a generator can be read only once. */
function peek<Item>(items: Iterable<Item>): [Item | undefined, Iterable<Item>] {
  const iterator = items[Symbol.iterator]();
  const first = iterator.next();
  function* all(): Generator<Item> {
    for (let next = first; !next.done; next = iterator.next()) yield next.value;
  }
  return [first.value, all()];
}

/** Reads the paths of `replay` and `init`: transcripts, coding agents' session logs, and folders of either. */
class TranscriptInputs {
  /** A folder also has files that are no input, such as a client's index of its sessions. */
  private readonly skipped: string[] = [];
  private readonly foundInFolders = new Set<string>();

  constructor(
    private readonly inputs: InputProcessor,
    private readonly visitor: TranscriptVisitor,
  ) {}

  async read(paths: string[]): Promise<void> {
    const files = paths.flatMap((path) => this.filesAt(path));
    const logs = new Map(files.map((file) => [file, file === '-' ? undefined : openLogFile(file)]));
    const sessions = withSubagentLogs([...logs.values()].filter((found) => typeof found === 'object'));
    const sessionsByFile = new Map(sessions.map((session) => [session.log.file, session]));

    for (const file of files)
      await this.inputs.attempt(async () => {
        const session = sessionsByFile.get(file);
        sessionsByFile.delete(file);
        if (session) await this.visitSession(session);
        else if (logs.get(file) === 'empty') this.skipEmptyLog(file);
        else if (!logs.get(file)) await this.readWhole(file);
      });
    const [example] = this.skipped;
    if (example)
      log(`Skipped ${plural(this.skipped.length, 'file')} with no transcript, such as ${example}.`);
    if (files.length > 0 && this.skipped.length === files.length)
      this.inputs.report('No transcript was found.');
  }

  private filesAt(path: string): string[] {
    if (path === '-' || !isFolderOrFalse(path)) return [path];
    const { problems } = this.inputs;
    const files = findFiles(path, JSON_FILE, (error) => this.inputs.report(oneLineMessage(error)));
    if (files.length === 0 && this.inputs.problems === problems)
      this.inputs.report(`${path}: there is no .json or .jsonl file in this folder or beneath it.`);
    for (const file of files) this.foundInFolders.add(file);
    return files;
  }

  private visitSession(session: LoggedSession): Promise<void> {
    return this.visitor.onTranscript(transcriptOfLog(session, (problem) => this.inputs.report(problem)));
  }

  private skipEmptyLog(file: string): void {
    if (!this.foundInFolders.has(file))
      throw new MantletError(`${inputName(file)}: this session has no messages.`);
    this.skipped.push(file);
  }

  private async readWhole(file: string): Promise<void> {
    let [first, records] = peek(await readAllRecords(file));
    if (mayBeginLog(first)) {
      const rows = [...records];
      const found = logOfRecords(inputName(file), rows);
      if (found === 'empty') return this.skipEmptyLog(file);
      if (found) return this.visitSession({ log: found, subagents: [] });
      records = rows;
    }
    if (this.foundInFolders.has(file) && !this.mayBeInput(first)) this.skipped.push(file);
    else await this.inputs.visitRecords(file, records, (...record) => this.visitRecord(...record));
  }

  /** A record that is not JSON may be a broken transcript, so it is reported. */
  private mayBeInput(record: JsonRecord | undefined): boolean {
    if (!record || 'problem' in record) return record !== undefined;
    if (toolListIn(record.value) === undefined)
      return Array.isArray(record.value) || hasMessages(record.value);
    return (
      this.visitor.onToolList !== undefined &&
      /"(?:inputSchema|input_schema|parameters)":/i.test(JSON.stringify(record.value))
    );
  }

  private async visitRecord(value: unknown, location: string, locate: Locator): Promise<void> {
    const list = this.visitor.onToolList && toolListIn(value);
    if (list) return this.visitor.onToolList?.(list, locate);
    for (const { parse } of splitTranscripts(value, location, locate))
      await this.inputs.attempt(() => this.visitor.onTranscript(parse()));
  }
}

/** A path that cannot be looked at is reported when it is read. */
function isFolderOrFalse(path: string): boolean {
  try {
    return isFolder(path);
  } catch {
    return false;
  }
}

export function eachTranscript(
  paths: string[],
  inputs: InputProcessor,
  visitor: TranscriptVisitor,
): Promise<void> {
  return new TranscriptInputs(inputs, visitor).read(paths);
}
