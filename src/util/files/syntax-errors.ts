/** What copying from a chat, a page or a word processor leaves behind. A parser's own message would not name it. */
const TRACES: [pattern: RegExp, cause: string][] = [
  [/^ {0,3}```/, 'a Markdown fence, which is no part of the data'],
  [/^\s{0,200}(?:\/\/|\/\*)/, 'a // or /* comment, which this format does not have'],
  [/^[ \t]{0,200}\u00a0|[:-]\u00a0/, 'a no-break space where a plain one belongs'],
  [/[[{:,] ?[“”]|^\s{0,200}[“”]|[“”]:/, 'curly quotes where straight ones belong'],
];

/** A clause for the message about a line that cannot be parsed, or nothing. */
export function pastedCause(text: string, offset: number): string {
  const before = text
    .slice(Math.max(0, offset - 500), offset)
    .split(/[\r\n]/)
    .at(-1);
  const [after] = text.slice(offset, offset + 500).split(/[\r\n]/);
  const cause = TRACES.find(([pattern]) => pattern.test(`${before}${after}`))?.[1];
  return cause === undefined ? '' : `; the line has ${cause}`;
}
