import { createRequire } from 'node:module';

const MAX_SEARCHED_LENGTH = 10_000_000;

/** What pasting from a chat, a web page or a word processor leaves behind. A parser's own message would not name it. */
const PASTE_ARTIFACTS: [pattern: RegExp, description: string][] = [
  [/^ {0,3}```/, 'a Markdown fence, which is not part of the data'],
  [/^\s{0,200}(?:\/\/|\/\*)/, 'a // or /* comment, which this format does not have'],
  [/^[ \t]{0,200}\u00a0|[:-]\u00a0/, 'a no-break space where a plain one belongs'],
  [/[[{:,] ?[“”]|^\s{0,200}[“”]|[“”]:/, 'curly quotes where straight ones belong'],
];

/** A clause to add to a syntax error's message if its line has a paste artifact, or else an empty string. */
export function pasteArtifactHint(text: string, offset: number): string {
  const before = text.slice(Math.max(0, offset - 500), offset).replace(/^.*[\r\n]/s, '');
  const after = text.slice(offset, offset + 500).replace(/[\r\n].*/s, '');
  const description = PASTE_ARTIFACTS.find(([pattern]) => pattern.test(before + after))?.[1];
  return description === undefined ? '' : `; the line has ${description}`;
}

/** The offset of the first syntax error in JSON. The `message` from `JSON.parse` has it only for some errors. */
export function jsonErrorOffset(text: string, message: string): number {
  const position = /at position (\d+)(?: \(line \d+ column \d+\))?$/.exec(message)?.[1];
  if (position !== undefined) return Number(position);
  if (text.length > MAX_SEARCHED_LENGTH) return 0;
  const { visit }: typeof import('jsonc-parser') = createRequire(import.meta.url)('jsonc-parser');
  let first: number | undefined;
  try {
    visit(text, { onError: (_code, offset) => (first ??= offset) }, { disallowComments: true });
  } catch {
    // The text is nested too deeply to be searched further.
  }
  return first ?? 0;
}

/** Rewords a message from `JSON.parse`. It leaves out the excerpt of the text, which may hold a secret. */
export function describeJsonError(message: string, text: string, offset: number): string {
  const reason = message.replace(/, (?:\.\.\.)?".*/s, '').replace(/ in JSON at position.*/, '');
  const hasTrailingComma = /[\]}]/.test(text.charAt(offset)) && text.slice(0, offset).trimEnd().endsWith(',');
  return `not valid JSON (${hasTrailingComma ? 'a comma follows the last item' : reason})${pasteArtifactHint(text, offset)}`;
}
