import type { Operation, ReadContext } from '../operation.ts';

export function looksLikeSql(text: string): boolean {
  return /^\s*(?:select\b[^;]*\bfrom|insert into|update \S+ set|delete from|(?:drop|create|alter) table)\b/i.test(
    text,
  );
}

export function readSql(sql: string, _context: ReadContext): Operation[] {
  const effect = /^\s*select\b[^;(]*;?\s*$/i.test(sql) && !/\binto\b/i.test(sql) ? 'read' : 'unknown';
  return [{ effect, name: 'SQL', command: sql, values: [], inputs: [] }];
}
