import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ToolDefinition } from '../../../guard/index.ts';
import { listedToolSchema, type ReplayInput, storedTranscripts } from '../../../integrations/replay/index.ts';
import { JournalStore } from '../../../sessions/index.ts';
import { STORE_FILE } from '../../../store/index.ts';
import { validateFile } from '../../../util/files/index.ts';
import { type Locator, MantletError } from '../../../util/index.ts';
import { InputProcessor } from '../../inputs.ts';
import { log } from '../../terminal.ts';
import { type HomeFlag, stateFolderFrom, withStore } from '../../with-store.ts';
import { environmentOf } from '../../working-folder.ts';
import { eachTranscript } from '../transcript-inputs.ts';

export interface TrafficFlags extends HomeFlag {
  sessions?: boolean;
}

interface TrafficVisitor {
  onTranscript(transcript: ReplayInput): Promise<void>;
  onTools?(tools: ToolDefinition[]): void;
}

const TOOLS_HINT =
  'A tool list is [{"name", "description", "inputSchema"}, …], as MCP, OpenAI or Anthropic write it.';

/** Opening a store would create one, so this looks first. */
async function readsStore(paths: string[], flags: TrafficFlags): Promise<boolean> {
  const isAsked = flags.sessions === true || flags.home !== undefined;
  if (!isAsked && paths.length > 0) return false;
  const environment = await environmentOf(flags);
  const home = stateFolderFrom(flags, environment);
  if (environment.MANTLET_DATABASE_URL?.trim() || existsSync(join(home, STORE_FILE))) return true;
  if (!isAsked) return false;
  throw new MantletError(`${home} has no stored sessions.`, { hint: 'Check --home or MANTLET_HOME.' });
}

/** Reads the given paths, and the stored sessions if there are no paths or a flag asks for them. */
export async function readTraffic(
  paths: string[],
  flags: TrafficFlags,
  visitor: TrafficVisitor,
): Promise<void> {
  const inputs = new InputProcessor();
  await eachTranscript(paths, inputs, {
    onTranscript: visitor.onTranscript,
    onToolList({ tools, pathOf }, locateInRecord) {
      const locate: Locator = (path) => locateInRecord(pathOf(path));
      const definitions = validateFile(listedToolSchema.array(), tools, { locate, hint: TOOLS_HINT });
      visitor.onTools?.(definitions);
    },
  });
  if (inputs.problems > 0)
    throw new MantletError('No policy was written.', { hint: 'Fix or remove the input above.' });

  if (!(await readsStore(paths, flags))) return;
  await withStore(flags, async (store) => {
    const skip = (problem: string): void => log(`Skipped ${problem}`);
    for await (const transcript of storedTranscripts(new JournalStore(store), skip))
      await visitor.onTranscript(transcript);
  });
}
