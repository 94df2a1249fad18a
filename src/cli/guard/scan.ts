import { z } from 'zod';
import type { Finding } from '../../guard/index.ts';
import { inputName, readText, SIZE_LIMITS, validateFile } from '../../util/files/index.ts';
import { type Locator, MantletError, plural } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { InputProcessor } from '../inputs.ts';
import { colors, print, printableText, printJson } from '../terminal.ts';
import { type GuardFlags, guardFromFlags } from './guard-from-flags.ts';
import { renderFinding } from './render/decision.ts';

const lineSchema = z.object({ id: z.union([z.string(), z.number()]).nullish(), text: z.string() });
const LINE_HINT = 'With --jsonl, each line is {"id": "…", "text": "…"}.';

/** The guard finds tables and fields by line feeds. The length does not change, so spans still match the file. */
function withLineFeeds(text: string): string {
  return text.includes('\n') ? text : text.replaceAll('\r', '\n');
}

function renderFindings(id: string | number, text: string, findings: Finding[]): string[] {
  let line = 1;
  let position = 0;
  const lines = findings.flatMap((finding) => {
    line += text.slice(position, finding.span.start).split(/\r\n?|\n/).length - 1;
    position = Math.max(position, finding.span.start);
    return renderFinding(`line ${line}`, finding);
  });
  return [colors.bold(printableText(id)), ...lines, ''];
}

export async function run(given: string[], flags: GuardFlags & { jsonl?: boolean }): Promise<number> {
  if (given.length === 0 && process.stdin.isTTY)
    throw new MantletError('Nothing to scan.', { hint: 'Name a file, or pipe text to this command.' });
  const files = given.length > 0 ? given : ['-'];
  const guard = await guardFromFlags(flags);
  const inputs = new InputProcessor();
  const totals = { texts: 0, flagged: 0, failed: 0 };

  async function scan(id: string | number, text: string): Promise<void> {
    const { flagged, findings } = await guard.session().filterContext({ source: 'tool', content: text });
    totals.texts++;
    totals.flagged += Number(flagged);
    totals.failed += Number(findings.some(({ rule }) => rule === 'inform.error'));
    if (flags.json) await printJson({ id, flagged, findings });
    else if (flagged) await print(...renderFindings(id, text, findings));
  }

  const scanFile = async (file: string) =>
    scan(inputName(file), withLineFeeds(await readText(file, SIZE_LIMITS.scannedText)));

  async function scanRecord(value: unknown, location: string, locateInRecord: Locator): Promise<void> {
    for (const [index, line] of [value].flat().entries()) {
      const locate: Locator = (path) => locateInRecord(Array.isArray(value) ? [index, ...path] : path);
      const { id, text } = validateFile(lineSchema, line, { locate, hint: LINE_HINT });
      await scan(id ?? location, text);
    }
  }

  if (flags.jsonl) await inputs.eachRecord(files, scanRecord);
  else for (const file of files) await inputs.attempt(() => scanFile(file));

  if (!flags.json) await print(`${plural(totals.texts, 'text')} scanned, ${totals.flagged} flagged.`);
  if (inputs.problems > 0) return EXIT.badInput;
  return totals.failed > 0 ? EXIT.inconclusive : totals.flagged > 0 ? EXIT.finding : EXIT.done;
}
