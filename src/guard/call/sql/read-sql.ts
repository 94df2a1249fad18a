import { newOperation, type Operation, type ReadContext } from '../operation.ts';
import { isHarmless, readStatement } from './read-statement.ts';
import { splitStatements } from './split-statements.ts';
import { STATEMENT_START } from './statement-kinds.ts';

const MAX_LENGTH = 500_000;
const GRAPHQL =
  /^(?:\s|#[^\n]*\n){0,500}(?:(?:query|mutation|subscription)(?:\s+\w+)?\s*(?:\{|\(\s*\$)|fragment \w+ on |\{\s*(?!call\b)[a-z_]\w*\b\s*[({}\w])/i;

/** Tells a statement, in SQL or GraphQL, from a search phrase such as "update on the merger". */
export function looksLikeSql(text: string): boolean {
  if (text.length > MAX_LENGTH || GRAPHQL.test(text)) return true;
  return splitStatements(text).some((split) => split.some(({ outline }) => STATEMENT_START.test(outline)));
}

/**
 * What each statement does. Only one that provably reads is a `read`. The kind of database is not known, so
 * whatever any of them would do is included.
 */
export function readSql(sql: string, context: ReadContext): Operation[] {
  if (sql.length > MAX_LENGTH) return [newOperation('unreadable', 'SQL')];
  // GraphQL has no semicolons, and SQL could follow one.
  if (GRAPHQL.test(sql) && !sql.includes(';')) {
    return [/\bmutation\b/.test(sql) ? newOperation('unknown', 'mutation') : newOperation('read', 'query')];
  }

  const splits = splitStatements(sql);
  const main = splits.find((split) => !split.some((statement) => statement.isBroken)) ?? splits[0] ?? [];
  const operations = main.flatMap((statement) => readStatement(statement, context.cwd));

  const keyOf = ({ effect, name, values }: Operation): string =>
    JSON.stringify([effect, name, values.filter((value) => value.role !== 'content')]);
  const seen = new Set(operations.map(keyOf));
  const others = splits.flatMap((split) => (split === main ? [] : split.filter(({ isBroken }) => !isBroken)));
  for (const operation of others.flatMap((statement) => readStatement(statement, context.cwd))) {
    if (!isHarmless(operation) && !seen.has(keyOf(operation))) operations.push(operation);
    seen.add(keyOf(operation));
  }
  return operations.length > 0 ? operations : [newOperation('unreadable', 'SQL')];
}
