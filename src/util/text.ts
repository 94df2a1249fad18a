/** One line of at most `length` characters, for quoting a value in a message. */
export function abbreviate(text: string, length: number): string {
  const line = text
    .slice(0, length * 4)
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > length || text.length > length * 4 ? `${line.slice(0, length - 1)}…` : line;
}

export function plural(count: number, noun: string): string {
  // `toLocaleString` would load locale data, which takes longer than a short command does.
  return `${String(count).replace(/\B(?=(?:\d{3})+$)/g, ',')} ${noun}${count === 1 ? '' : 's'}`;
}

/** The words of a space-separated list. */
export function wordSet(list: string): ReadonlySet<string> {
  return new Set(list.trim().split(/\s+/));
}

/** Like `matchAll`, without its cost of copying the pattern, which must be global and never match empty text. */
export function matchesIn(text: string, pattern: RegExp): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) matches.push(match);
  return matches;
}

/** The match at `index` for a sticky pattern, or the first one from there on for a global pattern. */
export function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** Escapes control and invisible characters, so that input cannot recolor a terminal, reorder text or add lines. */
export function escapeInvisible(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029\ufffe\uffff]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

/** Makes a text one word of a POSIX shell's command. */
export function quoteForShell(text: string): string {
  return /^[\w/.:\\-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
