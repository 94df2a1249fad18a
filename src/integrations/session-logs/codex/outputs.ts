import { z } from 'zod';
import { parseJson } from '../../../util/index.ts';
import { type JsonNode, nodesAt, textOfContent } from '../../message-formats/index.ts';

import { withoutKnownTexts } from '../cut-texts.ts';

const HEADER_LINE =
  /Script (?:completed|failed|terminated|running with cell ID \w+)|Chunk ID: \w+|Wall time:? [\d.]+ seconds|Exit code: -?\d+|Process (?:exited with code|running with session ID) -?\d+|Original token count: \d+|Total output lines: \d+/;
const HEADER = new RegExp(`^(?:(?:${HEADER_LINE.source})\\n)+Output:\\n?`);
/** In some versions, these tools begin by repeating the command, which may have several lines. */
const REPEATING_TOOL = /^(?:exec_command|write_stdin)$/;
const REPEATED_COMMAND = /^Command: .*?\n(?=Chunk ID: )/s;

const REFUSAL =
  /^(?:Script error:\n)?(?:(?:Command|Tool call) blocked by PreToolUse hook: |(?=[\w ]+ rejected by user$))/;

/** A command's result as JSON. No other field may have text, or a file of this shape could hide some. */
const commandResultSchema = z
  .object({
    output: z.string(),
    chunk_id: z
      .string()
      .regex(/^[\da-f]{1,16}$/)
      .optional(),
    metadata: z.strictObject({ exit_code: z.number(), duration_seconds: z.number() }).optional(),
  })
  .catchall(z.number().nullable())
  .refine((result) => Object.keys(result).every((key) => /^[a-z_]{1,24}$/.test(key)))
  .refine(({ chunk_id, metadata }) => chunk_id ?? metadata);

function commandOutput(text: string): string {
  const json = text.startsWith('{') && text.includes('"output"') ? parseJson(text) : undefined;
  return commandResultSchema.safeParse(json?.ok && json.value).data?.output ?? text;
}

/** Why a call did not run, if its output says so. A script fails with the reason as its last part. */
export function refusalIn(parts: JsonNode[]): string | undefined {
  const [first, last] = [textOfContent(parts.slice(0, 1)), textOfContent(parts.slice(-1))];
  const isWhole = parts.length === 1 || first.startsWith('Script failed\n');
  return isWhole && REFUSAL.test(last) ? last.replace(REFUSAL, '') : undefined;
}

export function outputParts(item: JsonNode): JsonNode[] {
  return typeof item.output === 'string'
    ? [{ type: 'input_text', text: item.output }]
    : nodesAt(item, 'output');
}

/** Rewrites each text of an output to what its command or script printed, which is what a hook is given, less the `known` texts. */
export function bareOutput(parts: JsonNode[], tool: string, known: string[]): JsonNode[] {
  const withoutHeader = (text: string): string =>
    (REPEATING_TOOL.test(tool) ? text.replace(REPEATED_COMMAND, '') : text).replace(HEADER, '');
  return parts.flatMap((part, index) => {
    if (typeof part.text !== 'string') return [part];
    const printed = commandOutput(index === 0 ? withoutHeader(part.text) : part.text);
    const text = known.length > 0 ? withoutKnownTexts(printed, known) : printed;
    return text === '' ? [] : [{ ...part, text }];
  });
}
