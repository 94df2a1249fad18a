/** A statement with its comments removed and its quoted text set aside, so that patterns can be matched on it. */
export interface SqlStatement {
  text: string;
  /** Its tokens with one space between them. A string appears as `'0` and a quoted name as `"1`. */
  outline: string;
  /** The quoted texts, by their numbers in the outline. */
  quoted: string[];
  /** This dialect would reject it, as for a quote that is never closed. */
  isBroken: boolean;
}

interface Dialect {
  token: RegExp;
  nestsComments?: boolean;
  hasBackslashEscapes?: boolean;
}

const quote = (mark: string): string => `${mark}[^${mark}]*(?:${mark}${mark}[^${mark}]*)*${mark}`;
const escapedQuote = (mark: string): string =>
  String.raw`${mark}[^${mark}\\]*(?:(?:\\.|${mark}${mark})[^${mark}\\]*)*${mark}`;

const WORD = String.raw`[a-z_\x80-\u{10ffff}][\w$\x80-\u{10ffff}]*`;
const NUMBER = String.raw`0x[\da-f]*|\d+\.?\d*(?:e[+-]?\d*)?`;
const LINE_COMMENT = String.raw`--[^\n]*`;
const MYSQL_COMMENT = String.raw`(?:#|--(?=[\0- ]|$))[^\n]*`;

/** The groups are: space or comment, string, quoted name, and the start of a comment or of an unclosed quote. */
function tokenPattern(skip: string, string: string, name: string, open = '', word = WORD): RegExp {
  return new RegExp(
    String.raw`([\t-\r ]+|${skip})|(${string})|(${name})|(/\*|['"]${open})|${word}|${NUMBER}|.`,
    'isuy',
  );
}

const mysql = (comment: string): Dialect => ({
  token: tokenPattern(comment, `${escapedQuote("'")}|${escapedQuote('"')}`, quote('`'), '|`'),
  hasBackslashEscapes: true,
});
const POSTGRESQL: Dialect = {
  token: tokenPattern(
    String.raw`--[^\n\r]*`,
    `e${escapedQuote("'")}|${quote("'")}`,
    quote('"'),
    String.raw`|\$(?:[a-z_\x80-\u{10ffff}][\w\x80-\u{10ffff}]*)?\$`,
  ),
  nestsComments: true,
};
const SQLITE: Dialect = {
  token: tokenPattern(LINE_COMMENT, quote("'"), String.raw`${quote('"')}|${quote('`')}|\[[^\]]*\]`, '|[`[]'),
};
const SQL_SERVER: Dialect = {
  token: tokenPattern(
    String.raw`${LINE_COMMENT}|[\s\p{C}]`,
    quote("'"),
    String.raw`${quote('"')}|\[[^\]]*(?:\]\][^\]]*)*\]`,
    String.raw`|\[`,
    String.raw`[\p{L}_#][\p{L}\d_$#]*`,
  ),
  nestsComments: true,
};
// MySQL runs what is inside `/*!50000 ... */`, unless the server is older than that version.
const DIALECTS = [
  POSTGRESQL,
  mysql(String.raw`${MYSQL_COMMENT}|/\*M?!\d*|\*/`),
  mysql(MYSQL_COMMENT),
  SQLITE,
  SQL_SERVER,
];
const DEPENDS_ON_DIALECT = /[\\#$[`]|--|\/\*|[^\t-\r -~]/;

/** The index after a block comment or dollar quote whose opening ends at `from`, or -1 if it is not closed. */
function endOf(opening: string, sql: string, from: number, dialect: Dialect): number {
  if (opening.length === 1) return -1;
  if (opening !== '/*') {
    const index = sql.indexOf(opening, from);
    return index < 0 ? -1 : index + opening.length;
  }
  const mark = dialect.nestsComments ? /\/\*|\*\//g : /\*\//g;
  mark.lastIndex = from;
  for (let depth = 1; depth > 0; ) {
    const found = mark.exec(sql);
    // SQLite lets a comment run to the end of the text.
    if (!found) return dialect === SQLITE ? sql.length : -1;
    depth += found[0] === '/*' ? 1 : -1;
  }
  return mark.lastIndex;
}

function unquote(token: string, dialect: Dialect): string {
  const mark = token.slice(-1);
  const hasPrefix = /^e/i.test(token);
  const text = token.slice(hasPrefix ? 2 : 1, -1).replaceAll(mark + mark, mark);
  return hasPrefix || dialect.hasBackslashEscapes ? text.replace(/\\(['"\\])/g, '$1') : text;
}

function split(sql: string, dialect: Dialect): SqlStatement[] {
  const statements: SqlStatement[] = [];
  let tokens: string[] = [];
  let quoted: string[] = [];
  let start = 0;
  const finish = (end: number, isUnclosed: boolean): void => {
    const outline = tokens
      .join(' ')
      .replace(/(?<=[a-z_"\x80-\uffff][\w$]{0,63}) \. (?=[a-z_"\x80-\uffff])/gi, '.');
    // A database's own client acts on a backslash command even in a statement that the server would reject.
    const isBroken = (isUnclosed || /^[#-]/.test(outline)) && !outline.includes('\\');
    if (outline || isUnclosed) statements.push({ text: sql.slice(start, end), outline, quoted, isBroken });
    [tokens, quoted, start] = [[], [], end + 1];
  };

  for (let index = 0; index < sql.length; ) {
    dialect.token.lastIndex = index;
    const [token = ' ', skipped, string, name, opening] = dialect.token.exec(sql) ?? [];
    index += token.length;
    if (opening) {
      const end = endOf(opening, sql, index, dialect);
      if (end < 0) {
        finish(sql.length, true);
        return statements;
      }
      if (opening !== '/*') tokens.push(`'${quoted.push(sql.slice(index, end - opening.length)) - 1}`);
      index = end;
    } else if (string || name)
      tokens.push(`${string ? "'" : '"'}${quoted.push(unquote(token, dialect)) - 1}`);
    else if (token === ';') finish(index - 1, false);
    else if (!skipped) tokens.push(token);
  }
  finish(sql.length, false);
  return statements;
}

/** The statements as each kind of database would split them. There is one result if they cannot differ. */
export function splitStatements(sql: string): SqlStatement[][] {
  return (DEPENDS_ON_DIALECT.test(sql) ? DIALECTS : [POSTGRESQL]).map((dialect) => split(sql, dialect));
}
