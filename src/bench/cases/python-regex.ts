// Translates Python's `re` syntax, which dialogue files use, to a JavaScript pattern.

const WORD = '\\p{L}\\p{N}_';
const SPACE = '\\t-\\r\\x1c-\\x20\\x85\\p{Z}';
const CLASSES: Record<string, [unicode: string, ascii: string]> = {
  d: ['\\p{Nd}', '0-9'],
  w: [WORD, 'A-Za-z0-9_'],
  s: [SPACE, '\\t-\\r\\x20'],
};
const CONTROLS: Record<string, number> = { a: 7, f: 12, n: 10, r: 13, t: 9, v: 11 };
/** V8 also tries a match between the two halves of a surrogate pair, which this prevents. */
const WHOLE_CHARACTER = '(?:^|(?<=[^]))';

const ESCAPE = String.raw`\\(?:x\p{AHex}{2}|u\p{AHex}{4}|U\p{AHex}{8}|0[0-7]{0,2}|[1-3][0-7]{2}|[1-9]\d?|[^])`;
const IN_SET = new RegExp(`${ESCAPE}|[^]`, 'gu');
const TOKEN = new RegExp(
  String.raw`${ESCAPE}|\[\^?(?:\\[^]|[^\\])(?:\\[^]|[^\\\]])*\]|\(\?(?:#[^)]*\)|P=\w+\)|P<\w+>|<[=!]|[^])|\{\d*,\d*\}|\{\d+\}|[^]`,
  'yu',
);

const literal = (code: number): string => `\\u{${code.toString(16)}}`;

/** Translates one character, written plainly or as an escape. */
function character(token: string): string {
  if (!token.startsWith('\\') || token.length === 1) return literal(token.codePointAt(0) ?? 0);
  const body = token.slice(1);
  if (/^[xuU]./.test(body)) return literal(Number.parseInt(body.slice(1), 16));
  if (/^[0-7]+$/.test(body)) return literal(Number.parseInt(body, 8));
  if (!/^[A-Za-z\d]/.test(body)) return literal(body.codePointAt(0) ?? 0);
  if (Object.hasOwn(CONTROLS, body)) return literal(CONTROLS[body] ?? 0);
  throw new SyntaxError(`the escape ${token} is not supported`);
}

function classOf(token: string, isAscii: boolean): string | undefined {
  return /^\\[dws]$/i.test(token) ? CLASSES[token.slice(1).toLowerCase()]?.[Number(isAscii)] : undefined;
}

/** A set cannot hold a negated class, so each of those becomes an alternative. */
function set(token: string, isAscii: boolean): string {
  const isNegated = token[1] === '^' && token.length > 3;
  const negatedClasses: string[] = [];
  const members = token.slice(isNegated ? 2 : 1, -1).replace(IN_SET, (member) => {
    const range = classOf(member, isAscii);
    if (range === undefined)
      return member === '-' ? member : member === '\\b' ? literal(8) : character(member);
    if (/[dws]/.test(member)) return range;
    negatedClasses.push(`[^${range}]`);
    return '';
  });
  if (negatedClasses.length === 0) return `[${isNegated ? '^' : ''}${members}]`;
  const any = `(?:${[`[${members}]`, ...negatedClasses].join('|')})`;
  return isNegated ? `(?:(?!${any})[^])` : any;
}

function group(token: string): string {
  if (token.startsWith('(?#')) return '';
  if (token.startsWith('(?P=')) return `\\k<${token.slice(4, -1)}>`;
  if (token.startsWith('(?P<')) return `(?${token.slice(3)}`;
  if (/^\(\?(?:[:=!]|<[=!])$/.test(token)) return token;
  throw new SyntaxError(
    `a group that begins ${token} is not supported. Flags go at the very start, as in (?i)`,
  );
}

function translate(token: string, flags: string): string {
  const isAscii = flags.includes('a');
  const word = `[${classOf('\\w', isAscii)}]`;
  const boundary = `(?:(?<=${word})(?!${word})|(?<!${word})(?=${word}))`;
  const isByLine = flags.includes('m');
  const fixed: Record<string, string> = {
    '.': flags.includes('s') ? '[^]' : '[^\\n]',
    '^': isByLine ? '(?<![^\\n])' : '^',
    $: isByLine ? '(?![^\\n])' : '(?=\\n?$)',
    '\\A': '^',
    '\\Z': '$',
    '\\b': boundary,
    '\\B': `(?!${boundary})`,
  };
  const range = classOf(token, isAscii);
  if (Object.hasOwn(fixed, token)) return fixed[token] ?? '';
  if (range !== undefined) return `[${/[DWS]/.test(token) ? '^' : ''}${range}]`;
  if (/^[()|*+?[\\]$|^\\[1-9]\d?$/.test(token)) return token;
  if (token.startsWith('[')) return set(token, isAscii);
  if (token.startsWith('(')) return group(token);
  return /^\{.+\}$/.test(token) ? token.replace('{,', '{0,') : character(token);
}

/** A reference to a group that took no part fails in Python but matches in JavaScript, so such a pattern is refused. */
function checkReferences(tokens: string[]): void {
  // For each open group: its own names, and the groups that are sure to have matched in it so far.
  let open = { names: [] as string[], matched: [] as string[], isCertain: true };
  const outer: (typeof open)[] = [];
  let count = 0;
  for (const [index, token] of tokens.entries()) {
    const reference = /^\\([1-9]\d?)$|^\(\?P=(\w+)/.exec(token)?.slice(1).join('');
    if (reference) {
      if (![open, ...outer].some(({ matched }) => matched.includes(reference)))
        throw new SyntaxError(`${token} refers to a group that may take no part, which is not supported`);
    } else if (token === '|') {
      open = { ...open, matched: [], isCertain: false };
    } else if (token === ')') {
      const { names, matched, isCertain } = open;
      open = outer.pop() ?? open;
      const isOptional = /^(?:[?*]|\{0*,|\{0+\})/.test(tokens[index + 1] ?? '');
      if (!isOptional) open.matched.push(...names, ...(isCertain ? matched : []));
    } else if (/^\((?!\?#)/.test(token)) {
      const captures = token === '(' || token.startsWith('(?P<');
      outer.push(open);
      open = {
        names: captures ? [String(++count), token.slice(4, -1)] : [],
        matched: [],
        isCertain: !token.endsWith('!'),
      };
    }
  }
}

/** Throws a SyntaxError for a pattern that is not valid, or that JavaScript cannot express. */
export function pythonRegex(pattern: string): RegExp {
  const [flags = ''] = /^(?:\(\?[aimsux]+\))*/.exec(pattern) ?? [];
  const tokens: string[] = [];
  let isComment = false;
  for (let at = flags.length; at < pattern.length; ) {
    TOKEN.lastIndex = at;
    const token: string = isComment ? pattern.charAt(at) : (TOKEN.exec(pattern)?.[0] ?? pattern.charAt(at));
    at += token.length;
    isComment = flags.includes('x') && (token === '#' || (isComment && token !== '\n'));
    if (!isComment && !(flags.includes('x') && /^[\t-\r ]$/.test(token))) tokens.push(token);
  }
  checkReferences(tokens);
  const source = tokens.map((token) => translate(token, flags)).join('');
  try {
    return new RegExp(
      `${WHOLE_CHARACTER}(?:${new RegExp(source, 'u').source})`,
      flags.includes('i') ? 'iu' : 'u',
    );
  } catch (error) {
    throw new SyntaxError((error as Error).message.split(': ').at(-1)?.toLowerCase());
  }
}
