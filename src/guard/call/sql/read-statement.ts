import { distinct, matchesIn } from '../../../util/index.ts';
import { findAddresses } from '../../text/index.ts';
import {
  contentValue,
  fileInput,
  newOperation,
  type Operation,
  pathTarget,
  type Value,
} from '../operation.ts';
import { resolvePath } from '../resolve-path.ts';
import { KEYWORDS, PURE_FUNCTIONS } from './pure-functions.ts';
import type { SqlStatement } from './split-statements.ts';
import { IMPURE_FUNCTIONS, INNER_STATEMENT, OBJECT_NAME, STATEMENT_KINDS } from './statement-kinds.ts';

const TABLE =
  /(?:^(?:UPDATE|DELETE|TRUNCATE|COPY|DESCRIBE)|(?:^| )(?:FROM|JOIN|INTO|TABLE|VIEW|DATABASE|SCHEMA)) (?:(?:IF|NOT|EXISTS|ONLY|FROM|TABLE) ){0,4}(?!(?:OUTFILE|DUMPFILE|PROGRAM|STDIN|LATERAL) )([\p{L}_"][^ ]*(?: , [\p{L}_"][^ ]*){0,50})/giu;
const GRANTEE = / (?:TO|FROM|ROLE|USER|LOGIN) ([^ ]+)/gi;
// A name with a list of columns, as in `INTO t (a)` and `WITH t (a) AS (`, is not a call.
const CALL =
  /(?:^| )(?<!(?:^| )(?:INTO|AS|INSERT|COPY|PRAGMA) )([a-z_"\u0080-\uffff][^ ]*) \((?![^()]{1,500}\) AS \( (?:SELECT|WITH|VALUES \())/gi;
const ALWAYS_TRUE = /(?:^| OR )(?:TRUE|1|([^ ]+) = \1)(?:$| OR | RETURNING )/i;
const UNFINISHED = / (?:FROM|WHERE|AND|OR|SELECT|JOIN|BY|[,=])$| \\ /i;

/** The outline without what is inside parentheses, up to the first one that closes an outer statement. */
function topLevel(outline: string): { text: string; isBalanced: boolean } {
  const tokens: string[] = [];
  let depth = 0;
  for (const token of outline.split(' ')) {
    if (depth === 0 && token !== ')') tokens.push(token);
    if (token === '(') depth++;
    if (token === ')' && --depth < 0) break;
  }
  return { text: tokens.join(' '), isBalanced: depth === 0 };
}

function takesEveryRow(outline: string): boolean {
  const condition = topLevel(outline)
    .text.split(/ SELECT /i, 1)[0]
    ?.split(/ WHERE /i)[1];
  return condition === undefined || ALWAYS_TRUE.test(condition);
}

function restore(outline: string, { quoted }: SqlStatement): string {
  return outline.replace(/['"](\d+)/g, (_all, index: string) => quoted[Number(index)] ?? '');
}

function stringsIn(outline: string, statement: SqlStatement): string[] {
  return matchesIn(outline, /'\d+/g).map(([token]) => restore(token, statement));
}

function hostsIn(outline: string, statement: SqlStatement): Value[] {
  return stringsIn(outline, statement)
    .flatMap(
      (text) =>
        /\bhost(?:addr)?=([^\s;]+)/i.exec(text)?.[1] ?? findAddresses(text).map((found) => found.text),
    )
    .map((text) => ({
      role: 'destination',
      kind: text.includes('@') && !text.includes('/') ? 'email' : 'link',
      text,
    }));
}

function valuesOf(effect: Operation['effect'], outline: string, statement: SqlStatement): Value[] {
  const target = (token: string): Value => ({
    role: 'target',
    kind: 'name',
    text: restore(token, statement),
  });
  const names = [...matchesIn(outline, TABLE), ...(effect === 'grant' ? matchesIn(outline, GRANTEE) : [])];
  const targets = distinct(names.flatMap(([, list = '']) => list.split(' , '))).map(target);
  if (effect === 'read' || effect === 'none') return targets;
  if (effect === 'unknown' || effect === 'unreadable' || effect === 'run')
    return [...targets, ...hostsIn(outline, statement)];

  const [written = '', ...conditions] = outline.split(/ WHERE /i);
  const compared = matchesIn(conditions.join(' '), /(?<![^ ])'?\d[^ ]*/g).map(([token]) => target(token));
  return [...targets, ...stringsIn(written, statement).map(contentValue), ...compared];
}

/** The functions in it that are not known to be pure. A link in place of a table counts as one. */
function unknownCalls(outline: string, statement: SqlStatement): string[] {
  // Definitions are full of names with parentheses, so only the query in them is searched.
  const query = /^(?:CREATE|ALTER|DROP|GRANT|REVOKE) /i.test(outline)
    ? (/ SELECT .*/i.exec(outline)?.[0] ?? '')
    : outline;
  const calls = matchesIn(query, CALL).map(([, name = '']) =>
    name.toLowerCase().replace(/^pg_catalog\./, ''),
  );
  const sources = matchesIn(query, / (?:FROM|JOIN) ('\d+)/gi).map(([, token = '']) => token);
  return [
    ...calls.filter((name) => !PURE_FUNCTIONS.has(name) && !KEYWORDS.has(name)),
    ...sources.filter((token) => restore(token, statement).includes('://')),
  ].map((name) => restore(name, statement));
}

function readPart(outline: string, statement: SqlStatement, cwd: string): Operation {
  const kind = STATEMENT_KINDS.find(({ pattern }) => pattern.test(outline));
  const { pattern, effect = 'unreadable', ...facts } = kind ?? {};
  const verb = /[a-z_]+/i.exec(outline)?.[0] ?? 'SQL';
  const name = [verb, ...(OBJECT_NAME.exec(outline)?.slice(1) ?? [])].join(' ').toUpperCase();
  const operation = newOperation(effect, name, { ...facts, values: valuesOf(effect, outline, statement) });
  if ((name === 'DELETE' || name === 'UPDATE') && kind && takesEveryRow(outline))
    return {
      ...operation,
      effect: 'delete',
      isRecursive: true,
      requestWords: ['all', 'every', 'table', 'rows'],
    };

  const token = pattern?.exec(outline)?.groups?.file;
  if (token === undefined) return operation;
  const file = restore(token, statement);
  operation.values = operation.values.filter((value) => value.text !== file);
  if (file.includes('://')) {
    operation.effect = 'send';
    operation.values.push({ role: 'destination', kind: 'link', text: file });
  } else if (effect === 'write') operation.values.push(pathTarget(resolvePath(file, cwd)));
  else operation.inputs.push(fileInput(resolvePath(file, cwd)));
  return operation;
}

export const isHarmless = ({ effect }: Operation): boolean => effect === 'read' || effect === 'none';

/** One operation, or several if the statement has others inside it or calls a function that may do anything. */
export function readStatement(statement: SqlStatement, cwd: string): Operation[] {
  const { outline, isBroken } = statement;
  const parts = outline.split(INNER_STATEMENT);
  let operations = parts.map((part) => readPart(part, statement, cwd));

  for (const name of new Set(parts.flatMap((part) => unknownCalls(part, statement)))) {
    const kind = IMPURE_FUNCTIONS.find(({ pattern }) => pattern.test(name.toLowerCase()));
    const { effect = 'unknown', requestWords } = kind ?? {};
    if (operations.some((known) => known.effect === effect || known.effect === 'unreadable')) continue;
    operations.push(
      newOperation(effect, name, { requestWords, values: valuesOf('unknown', outline, statement) }),
    );
  }
  if (!operations.every(isHarmless)) operations = operations.filter((operation) => !isHarmless(operation));
  else if (isBroken || !topLevel(outline).isBalanced || UNFINISHED.test(outline)) {
    operations = [newOperation('unreadable', 'SQL')];
  }
  const command = statement.text.replace(/\s+/g, ' ').trim();
  return operations.map((operation) => ({ ...operation, command }));
}
