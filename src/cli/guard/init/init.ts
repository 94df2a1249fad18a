import { lstatSync } from 'node:fs';
import { resolve } from 'node:path';

import { CONFIG_FILE, listConfigFiles } from '../../config/index.ts';
import { listedToolSchema, PolicyDraft } from '../../integrations/replay/index.ts';
import { createFile, replaceFile, validateFile } from '../../util/files/index.ts';
import { type Locator, MantletError, plural } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { InputProcessor } from '../inputs.ts';
import { log, print } from '../terminal.ts';
import { eachTranscript } from './transcript-inputs.ts';

type Flags = { out: string; force?: boolean };

const TOOLS_HINT =
  'A tool list is [{"name", "description", "inputSchema"}, …], as MCP, OpenAI or Anthropic write it.';

async function writePolicy(path: string, text: string, force = false): Promise<void> {
  const exists = lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  // A new mantlet.yaml would take precedence over a policy with a similar name, such as mantlet.yml.
  const [other] = !exists && resolve(path) === resolve(CONFIG_FILE) ? listConfigFiles() : [];
  if (other !== undefined)
    throw new MantletError(`${other}: this policy would no longer be read beside a new ${path}.`, {
      hint: `Give --out ${other} --force to replace it, or --out - to print the draft.`,
    });
  if (force) return replaceFile(path, [text]);
  if (!exists) return createFile(path, text);
  throw new MantletError(`${path}: the file exists.`, {
    hint: 'Give --force to replace it, or --out - to print the draft.',
  });
}

export async function run(files: string[], { out, force }: Flags): Promise<number> {
  const draft = new PolicyDraft();
  const inputs = new InputProcessor();
  await eachTranscript(files, inputs, {
    onTranscript: (transcript) => draft.addTranscript(transcript),
    onToolList({ tools, pathOf }, locateInRecord) {
      const locate: Locator = (path) => locateInRecord(pathOf(path));
      draft.addTools(validateFile(listedToolSchema.array(), tools, { locate, hint: TOOLS_HINT }));
    },
  });
  if (inputs.problems > 0)
    throw new MantletError('No policy was written.', { hint: 'Fix or remove the input above.' });

  if (out === '-') await print(draft.toYaml().trimEnd());
  else {
    await writePolicy(out, draft.toYaml(), force);
    const tools = plural(draft.definitions.size, 'tool');
    log(`Wrote ${out} with ${tools}. Check their tiers before you rely on it.`);
  }
  return EXIT.done;
}
