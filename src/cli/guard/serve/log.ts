import { parseArgs } from 'node:util';
import { z } from 'zod';
import { serveSettingsSchema } from '../../../config/index.ts';
import { createJsonLog, errorForLog, type Log } from '../../../monitoring/index.ts';
import { readEnvironment, readYaml } from '../../../util/files/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { log, printableJson, redirectLog } from '../../terminal.ts';
import { configFileOf } from '../../working-folder.ts';

const FLAGS = {
  json: { type: 'boolean' },
  'log-format': { type: 'string' },
  config: { type: 'string' },
} as const;
const { logFormat } = serveSettingsSchema.shape;
const fileSchema = z.object({ serve: z.object({ logFormat }) });

/** Reads only this setting, so that a mistake in any other is reported in the right format. Never rejects. */
async function wantsJson(args: string[]): Promise<boolean> {
  const { values } = parseArgs({ args, options: FLAGS, strict: false });
  const fromFile = async () => {
    const file = configFileOf({ config: typeof values.config === 'string' ? values.config : undefined });
    return file && (await readYaml(file, fileSchema)).serve.logFormat;
  };
  const given =
    values['log-format'] ||
    (await readEnvironment().catch(() => process.env)).MANTLET_LOG_FORMAT ||
    (await fromFile().catch(() => undefined));
  return (logFormat.safeParse(given).data ?? (values.json ? 'json' : 'text')) === 'json';
}

/** Has `take` get what anything writes to standard error: warnings about files, Node's own, and a library's. */
function divertStandardError(take: (text: string) => void): void {
  process.stderr.write = (chunk: string | Uint8Array, ...rest: unknown[]) => {
    take(Buffer.from(chunk).toString());
    const done = rest.at(-1);
    if (typeof done === 'function') process.nextTick(done);
    return true;
  };
}

/** JSON has the level and needs no name of the program, so they are taken from the start of the text. */
const PREFIX = /^(?:mantlet: )?(?:warning: |error: )?/;
const LOOKS_LIKE_ERROR = /^(?:fatal )?\w*error\b/i;
/** A log that nobody reads must not fill the memory. */
const MAX_UNREAD_BYTES = 16e6;

/** Sets the format of the server's log. It runs before the command line is parsed, which can fail too. */
export async function startServeLog(args: string[]): Promise<void> {
  const { stderr } = process;
  const { write } = stderr;
  const early: string[] = [];
  divertStandardError((text) => early.push(text));
  if (await wantsJson(args)) {
    const jsonLog = await createJsonLog((line) => {
      if (stderr.writableLength < MAX_UNREAD_BYTES) write.call(stderr, printableJson(line));
    });
    const logText: Log = (text, level, fields) => jsonLog(text.replace(PREFIX, '').trim(), level, fields);
    redirectLog(logText);
    divertStandardError(
      (text) => text.trim() && logText(text, LOOKS_LIKE_ERROR.test(text) ? 'error' : 'warn'),
    );
  } else {
    stderr.write = write;
  }
  for (const text of early) stderr.write(text);

  // Node's own report is not JSON, and quotes the error's message.
  process.on('uncaughtException', (error) => {
    log(`mantlet: The server failed: ${errorForLog(error)}`, 'error');
    process.exit(EXIT.inconclusive);
  });
}
