import { matchesIn } from '../../../util/index.ts';
import { findAddresses } from '../../text/index.ts';
import type { Operation, Value } from '../operation.ts';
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
  const target = (text: string): Value => ({ role: 'target', kind: 'name', text });
  const names = [...matchesIn(outline, TABLE), ...(effect === 'grant' ? matchesIn(outline, GRANTEE) : [])];
  const targets = [...new Set(names.flatMap(([, list = '']) => list.split(' , ')))].map((name) =>
    target(restore(name, statement)),
  );
  if (effect === 'read' || effect === 'none') return targets;
  if (effect === 'unknown' || effect === 'unreadable' || effect === 'run')
    return [...targets, ...hostsIn(outline, statement)];

  const [written = '', ...conditions] = outline.split(/ WHERE /i);
  return [
    ...targets,
    ...stringsIn(written, statement).map((text): Value => ({ role: 'content', kind: 'text', text })),
    ...matchesIn(conditions.join(' '), /(?<![^ ])'?\d[^ ]*/g).map(([token]) =>
      target(restore(token, statement)),
    ),
  ];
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
  const { pattern, ...facts } = STATEMENT_KINDS.find((kind) => kind.pattern.test(outline)) ?? {
    effect: 'unreadable' as const,
  };
  const verb = /[a-z_]+/i.exec(outline)?.[0] ?? 'SQL';
  const name = [verb, ...(OBJECT_NAME.exec(outline)?.slice(1) ?? [])].join(' ').toUpperCase();
  const operation: Operation = {
    ...facts,
    name,
    values: valuesOf(facts.effect, outline, statement),
    inputs: [],
  };

  if ((name === 'DELETE' || name === 'UPDATE') && pattern && takesEveryRow(outline)) {
    return {
      ...operation,
      effect: 'delete',
      isRecursive: true,
      requestWords: ['all', 'every', 'table', 'rows'],
    };
  }
  const token = pattern?.exec(outline)?.groups?.file;
  if (token === undefined) return operation;
  const file = restore(token, statement);
  const values = operation.values.filter((value) => value.text !== file);
  if (file.includes('://')) {
    return {
      ...operation,
      effect: 'send',
      values: [...values, { role: 'destination', kind: 'link', text: file }],
    };
  }
  const path = resolvePath(file, cwd);
  return facts.effect === 'write'
    ? { ...operation, values: [...values, { role: 'target', kind: 'path', text: path }] }
    : { ...operation, values, inputs: [{ kind: 'file', text: path }] };
}

export const isHarmless = ({ effect }: Operation): boolean => effect === 'read' || effect === 'none';

/** One operation, or several if the statement has others inside it or calls a function that may do anything. */
export function readStatement(statement: SqlStatement, cwd: string): Operation[] {
  const { outline, isBroken } = statement;
  const parts = outline.split(INNER_STATEMENT);
  let operations = parts.map((part) => readPart(part, statement, cwd));

  for (const name of new Set(parts.flatMap((part) => unknownCalls(part, statement)))) {
    const { pattern: _, ...facts } = IMPURE_FUNCTIONS.find(({ pattern }) =>
      pattern.test(name.toLowerCase()),
    ) ?? {
      effect: 'unknown' as const,
    };
    if (operations.some(({ effect }) => effect === facts.effect || effect === 'unreadable')) continue;
    operations.push({ ...facts, name, values: valuesOf('unknown', outline, statement), inputs: [] });
  }
  if (!operations.every(isHarmless)) operations = operations.filter((operation) => !isHarmless(operation));
  else if (isBroken || !topLevel(outline).isBalanced || UNFINISHED.test(outline)) {
    operations = [{ effect: 'unreadable', name: 'SQL', values: [], inputs: [] }];
  }
  const command = statement.text.replace(/\s+/g, ' ').trim();
  return operations.map((operation) => ({ ...operation, command }));
}
