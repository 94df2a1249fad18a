import { z } from 'zod';
import { parseJson, recordOrEmpty } from '../../../util/index.ts';
import { readOthersDatabase } from '../../client-settings/index.ts';
import { type JsonNode, nodeAt, nodesAt, textAt } from '../../message-formats/index.ts';
import { LogReader, type LogRow, type SessionLog, type SessionLogFormat, toTime } from '../log-format.ts';

const REFUSAL =
  /^(?:Error: )?(?:The user (?:rejected permission|has specified a rule which prevents).*|(?=Mantlet held this call))/s;
const FILE_WRAPPER = /^<path>.*<\/path>\n<type>\w+<\/type>\n<content>\n/;

/** A file's text without its wrapper and line numbers. Instruction files that were found beside it may follow. */
function bareOutput(output: string): string {
  const text = FILE_WRAPPER.test(output) ? output.replace(FILE_WRAPPER, '').replace(/^\d+: /gm, '') : output;
  return text.replace(/^<\/?system-reminder>$/gm, '');
}

/** A row is one part of a message, with that message. */
class OpenCodeReader extends LogReader {
  protected readRow(row: JsonNode): void {
    const [message, part] = [nodeAt(row, 'message'), nodeAt(row, 'part')];
    if (part.type === 'tool') this.readTool(part);
    else if (part.type === 'file') this.addFile(part);
    else if (part.type !== 'text' || part.ignored) return;
    else if (message.summary === true) this.addFrom('history', textAt(part, 'text'));
    else if (part.synthetic) this.addFrom('retrieved', bareOutput(textAt(part, 'text')));
    else if (row.isSubagent) return;
    else if (message.role === 'user') this.addFrom('user', textAt(part, 'text'));
    else if (message.finish !== 'tool-calls') this.addText('answer', textAt(part, 'text'));
  }

  private readTool(part: JsonNode): void {
    const state = nodeAt(part, 'state');
    const id = textAt(part, 'callID');
    const error = textAt(state, 'error');
    this.addCall({ id, tool: textAt(part, 'tool'), args: state.input });
    if (REFUSAL.test(error)) this.addRefusal(id);
    else if (state.status === 'completed' || state.status === 'error')
      this.addResult(id, { output: error || bareOutput(textAt(state, 'output')) }, 'output');
    for (const file of nodesAt(state, 'attachments')) this.addFile(file);
  }

  /** The content of a text file or a folder has a part of its own. */
  private addFile({ mime }: JsonNode): void {
    if (/^text\/|directory$/.test(String(mime))) return;
    this.addMessage(
      'other',
      { content: [{ type: String(mime).startsWith('image/') ? 'image' : 'file' }] },
      'content',
    );
  }
}

const format: SessionLogFormat = {
  headerOf: () => undefined,
  createReader: () => new OpenCodeReader(),
  // A call's part is created when the call begins, but it has the result too.
  timeOf: ({ part, created }) => recordOrEmpty(recordOrEmpty(recordOrEmpty(part).state).time).end ?? created,
};

const sessionSchema = z.object({
  id: z.string(),
  parent_id: z.string().nullable(),
  directory: z.string(),
  time_created: z.number().transform(toTime),
  time_updated: z.number().transform(toTime),
});
const partSchema = z.object({ id: z.string(), created: z.number(), message: z.string(), part: z.string() });

const SESSIONS = 'SELECT id, parent_id, directory, time_created, time_updated FROM session';
const PARTS = `SELECT part.id, part.time_created AS created, message.data AS message, part.data AS part
  FROM part JOIN message ON message.id = part.message_id WHERE part.session_id = ?
  ORDER BY message.time_created, message.id, part.id`;

async function* rowsOf(file: string, sessionId: string, isSubagent: boolean): AsyncGenerator<LogRow> {
  for (const stored of await readOthersDatabase(file, (database) =>
    database.prepare(PARTS).all([sessionId]),
  )) {
    const { id, created, ...texts } = partSchema.parse(stored);
    const [message, part] = [parseJson(texts.message), parseJson(texts.part)];
    const place = `${file}, part ${id}`;
    if (message.ok && part.ok)
      yield { place, row: { created, isSubagent, message: message.value, part: part.value } };
    else yield { place, problem: 'not JSON' };
  }
}

/** OpenCode keeps all sessions in one SQLite database. */
export async function openCodeLogs(file: string): Promise<SessionLog[]> {
  const sessions = await readOthersDatabase(file, (database) => database.prepare(SESSIONS).all());
  return sessionSchema
    .array()
    .parse(sessions)
    .map(({ id, parent_id, directory, time_created, time_updated }) => ({
      id,
      file,
      format,
      workspace: directory,
      parentId: parent_id ?? undefined,
      startedAt: time_created,
      modifiedAt: time_updated,
      rows: () => rowsOf(file, id, parent_id !== null),
    }));
}
