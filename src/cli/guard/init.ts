import { lstatSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { CONFIG_FILE, configNames } from '../../config/index.ts';
import {
  draftPolicy,
  emptySurvey,
  listedToolSchema,
  parseTranscript,
  splitTranscripts,
  surveyTools,
  surveyTranscript,
  toolListIn,
} from '../../integrations/replay/index.ts';
import { createFile, replaceFile, validateFile } from '../../util/files/index.ts';
import { MantletError, plural } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { Inputs } from '../inputs.ts';
import { log, print } from '../terminal.ts';

const TOOLS_HINT =
  'A tool list is [{"name", "description", "inputSchema"}, …], as MCP, OpenAI or Anthropic write it.';

function refuseToHidePolicy(path: string): void {
  const [other] = resolve(path) === resolve(CONFIG_FILE) ? configNames() : [];
  if (other === undefined) return;
  throw new MantletError(`${other}: this policy would no longer be read beside a new ${path}.`, {
    hint: `Give --out ${other} --force to replace it, or --out - to print the draft.`,
  });
}

async function write(path: string, text: string, force: boolean): Promise<void> {
  const exists = lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  if (!exists) refuseToHidePolicy(path);
  if (force) return replaceFile(path, [text]);
  if (!exists) return createFile(path, text);
  throw new MantletError(`${path}: the file exists.`, {
    hint: 'Give --force to replace it, or --out - to print the draft.',
  });
}

export async function run(files: string[], flags: { out: string; force?: boolean }): Promise<number> {
  const survey = emptySurvey();
  const inputs = new Inputs();
  await inputs.eachRecord(files, async (record, line, locateInRecord) => {
    const list = toolListIn(record);
    if (list)
      return surveyTools(
        survey,
        validateFile(z.array(listedToolSchema), list.tools, {
          locate: (path) => locateInRecord(list.pathOf(path)),
          hint: TOOLS_HINT,
        }),
      );
    for (const { value, place, locate } of splitTranscripts(record, line, locateInRecord))
      await surveyTranscript(survey, parseTranscript(value, place, locate));
  });
  if (inputs.problems > 0)
    throw new MantletError('No policy was written.', { hint: 'Fix or remove the input above.' });

  const draft = draftPolicy(survey);
  if (flags.out === '-') {
    await print(draft.trimEnd());
  } else {
    await write(flags.out, draft, flags.force === true);
    log(
      `Wrote ${flags.out} with ${plural(survey.tools.size, 'tool')}. Check their tiers before you rely on it.`,
    );
  }
  return EXIT.done;
}
