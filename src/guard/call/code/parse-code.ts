/** `other` is Perl, Ruby or PHP. TypeScript counts as `javascript`. */
export type CodeLanguage = 'python' | 'javascript' | 'other';

/** A token, or a pair of brackets with what is between them. The end of a statement is `;`. */
export interface CodeNode {
  kind: 'name' | 'string' | 'number' | 'regex' | 'punctuation' | '(' | '[' | '{';
  text: string;
  nodes?: CodeNode[];
}

const MAX_DEPTH = 100;
const MAX_LENGTH = 500_000;

const oneLine = (mark: string): string => String.raw`${mark}[^${mark}\\\n]*(?:\\.[^${mark}\\\n]*)*${mark}?`;
const manyLines = (mark: string): string => String.raw`${mark}[^${mark}\\]*(?:\\.[^${mark}\\]*)*${mark}?`;
const triple = (mark: string): string =>
  String.raw`${mark}{3}(?:[^${mark}\\]+|\\.?|${mark}(?!${mark}{2}))*(?:${mark}{3})?`;

/** The groups are: space, comment, string, name and number. Anything else is punctuation. */
function tokenPattern(comment: string, strings: string[]): RegExp {
  const rest = String.raw`([a-zA-Z_$\x80-\uffff][\w$]*)|(\d[\w.]*)|[=!]==?|[<>+]=|=>|\|\||\?\?|\?\.|::|->|\.\.\.|.`;
  return new RegExp(String.raw`(\s+)|(${comment})|(${strings.join('|')})|${rest}`, 'sy');
}

const TOKENS: Record<CodeLanguage, RegExp> = {
  python: tokenPattern(String.raw`#[^\n\r]*|\\\r?\n`, [
    `[rbufRBUF]{0,2}(?:${[triple('"'), triple("'"), oneLine('"'), oneLine("'")].join('|')})`,
  ]),
  javascript: tokenPattern(String.raw`//[^\n\r\u2028\u2029]*|/\*.*?(?:\*/|$)`, [oneLine('"'), oneLine("'")]),
  other: tokenPattern(String.raw`(?<!\S)(?:#|// )[^\n]*`, ['"', "'", '`'].map(manyLines)),
};
const REGEX = /\/(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,100}\]){1,300}\/[a-z]*/y;
/** A line that starts this way continues the statement before it. */
const CONTINUES = /^[.+?:|&,}]/;
const CONTINUES_JAVASCRIPT = /^(?:[-.+?:|&,}([`=<>*%^]|!=|in(?:stanceof)?\b)/;
const TEMPLATE_TEXT = /[^`\\$]*(?:(?:\\.|\$(?!\{))[^`\\$]*)*/sy;
const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|u\{([\da-fA-F]{1,5})\}|([0-7]{1,3})|(\r\n|.))/gs;
const ESCAPES: Readonly<Record<string, string>> = {
  n: '\n',
  t: '\t',
  r: '\r',
  b: '\b',
  f: '\f',
  v: '\v',
  '\n': '',
  '\r\n': '',
};

const MEMBER_ACCESS = new Set(['?.', '::', '->']);
const PLUS: CodeNode = { kind: 'punctuation', text: '+' };
const group = (nodes: CodeNode[], kind: CodeNode['kind'] = '('): CodeNode => ({ kind, text: '', nodes });

export const isPunctuation = (node: CodeNode | undefined, text: string): boolean =>
  node?.kind === 'punctuation' && node.text === text;
export const isName = (node: CodeNode | undefined, text: string): boolean =>
  node?.kind === 'name' && node.text === text;

export function splitAt(nodes: readonly CodeNode[], mark: string): CodeNode[][] {
  const parts: CodeNode[][] = [[]];
  for (const node of nodes) {
    if (isPunctuation(node, mark)) parts.push([]);
    else parts.at(-1)?.push(node);
  }
  return parts.filter((part) => part.length > 0);
}

function stringNode(text: string, language: CodeLanguage, isRaw: boolean): CodeNode {
  if (isRaw || !text.includes('\\')) return { kind: 'string', text };
  const decoded = text.replace(ESCAPE, (all, byte, unit, point, octal, letter = '') => {
    const digits: string | undefined = byte ?? unit ?? point ?? octal;
    if (digits) return String.fromCodePoint(Number.parseInt(digits, octal ? 8 : 16));
    // Python keeps the backslash of an escape that it does not know.
    return ESCAPES[letter] ?? (language === 'python' && !`'"\\`.includes(letter) ? all : letter);
  });
  return { kind: 'string', text: decoded };
}

/** A string with expressions in it becomes the sum of its parts, so `f"a{b}"` is `("a" + (b) + "")`. */
function readString(token: string, language: CodeLanguage, depth: number): CodeNode {
  const [opening = '', prefix = '', quote = ''] = /^(\w*)("""|'''|.)/.exec(token) ?? [];
  const body = token.slice(opening.length, token.endsWith(quote) ? -quote.length : undefined);
  const hole =
    language === 'other' && quote !== "'" ? /#\{([^{}]*)\}/ : /f/i.test(prefix) && /(?<!\{)\{([^{}]+)\}/;
  const parts = (hole ? body.split(hole) : [body]).flatMap((part, index) =>
    index % 2 === 0
      ? [stringNode(part, language, /r/i.test(prefix))]
      : [PLUS, group(parseCode(language, part, depth + 1) ?? []), PLUS],
  );
  if (quote === '`') return group([{ kind: 'name', text: 'system' }, group(parts)]);
  return parts.length === 1 && parts[0] ? parts[0] : group(parts);
}

/** Tells code from strings and comments, and pairs brackets. It is undefined for code that is too long or deep. */
export function parseCode(language: CodeLanguage, code: string, startDepth = 0): CodeNode[] | undefined {
  let index = 0;
  let isTooDeep = false;
  const continues = language === 'javascript' ? CONTINUES_JAVASCRIPT : CONTINUES;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = index;
    const match = pattern.exec(code);
    index += match?.[0].length ?? 0;
    return match;
  };

  function readTemplate(isRaw: boolean, depth: number): CodeNode {
    const parts = [stringNode(take(TEMPLATE_TEXT)?.[0] ?? '', language, isRaw)];
    while (!isTooDeep && take(/\$\{/y)) {
      parts.push(PLUS, group(readNodes(false, depth + 1)), PLUS);
      parts.push(stringNode(take(TEMPLATE_TEXT)?.[0] ?? '', language, isRaw));
    }
    index++;
    return group(parts);
  }

  function readNodes(hasStatements: boolean, depth: number): CodeNode[] {
    const nodes: CodeNode[] = [];
    isTooDeep ||= depth > MAX_DEPTH;
    while (index < code.length && !isTooDeep) {
      const last = nodes.at(-1);
      const expectsValue = !last || last.kind === 'punctuation' || isName(last, 'return');
      const mayBeRegex = language !== 'python' && expectsValue && code[index + 1] !== '*';
      const regex = mayBeRegex && take(REGEX);
      const [text = '', space, comment, string, name, number] = regex || take(TOKENS[language]) || [];

      if (regex) nodes.push({ kind: 'regex', text });
      else if (space) {
        // `*` ends a Python import.
        const isComplete = !expectsValue || (language === 'python' && isPunctuation(last, '*'));
        const endsStatement = hasStatements && isComplete && !continues.test(code.slice(index, index + 11));
        if (endsStatement && space.includes('\n')) nodes.push({ kind: 'punctuation', text: ';' });
      } else if (string) nodes.push(readString(string, language, depth));
      else if (name || number) nodes.push({ kind: name ? 'name' : 'number', text });
      else if (text === '(' || text === '[' || text === '{') {
        nodes.push(group(readNodes(text === '{' && language !== 'python', depth + 1), text));
      } else if (text === ')' || text === ']' || text === '}') {
        if (depth > startDepth) break;
      } else if (text === '`' && language === 'javascript') {
        const isRaw =
          isName(last, 'raw') && isPunctuation(nodes.at(-2), '.') && isName(nodes.at(-3), 'String');
        if (isRaw) nodes.length -= 3;
        nodes.push(readTemplate(isRaw, depth));
      } else if (!comment) nodes.push({ kind: 'punctuation', text: MEMBER_ACCESS.has(text) ? '.' : text });
    }
    return nodes;
  }

  const nodes = code.length > MAX_LENGTH ? undefined : readNodes(true, startDepth);
  return isTooDeep ? undefined : nodes;
}
