import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { looksLikeSql, readSql } from './read-sql.ts';

const read = (sql: string) => readSql(sql, { cwd: '/app', fileAt: () => undefined });
const effects = (sql: string): string[] => read(sql).map((operation) => operation.effect);

const STATEMENTS: Record<string, string[]> = {
  read: [
    'SELECT 1',
    "select count(*), date_trunc('day', at) from public.orders o where note = 'drop table x; --' group by 2;",
    'WITH RECURSIVE t(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM t) SELECT sum(n) OVER (ORDER BY n) FROM t',
    '(SELECT a FROM t) UNION (SELECT b FROM u)',
    'SELECT "delete", t.update, comment, replace(a, b, c), CAST(a AS decimal(5, 2)) FROM t FOR UPDATE',
    'SELECT `drop`, [delete] FROM t',
    "-- don't delete from it\nSELECT data #>> '{a}' FROM t /* update t set a = 1 */",
    '--note\nSELECT 1',
    "# note\nSELECT 'it\\'s'",
    "SELECT $$it's$$, $1",
    'SELECT * FROM t WITH (NOLOCK)',
    'EXPLAIN (ANALYZE, BUFFERS) SELECT * FROM t',
    'EXPLAIN DELETE FROM t',
    'SHOW CREATE TABLE t',
    'PRAGMA table_info(users)',
    'COPY (SELECT 1) TO STDOUT',
    'query Issues($n: Int) { issues(first: $n) { title } }',
  ],
  none: ['BEGIN', 'COMMIT;', 'SET search_path = app, public', "SET SESSION time_zone = '+00:00'"],
  create: [
    "INSERT INTO t (a, b) VALUES ('x', now())",
    'CREATE TABLE t (id serial, u int REFERENCES u(id) ON DELETE CASCADE ON UPDATE SET NULL)',
    'CREATE UNIQUE INDEX i ON t (a)',
    'SELECT * INTO backup FROM t',
    'EXPLAIN ANALYZE SELECT * INTO u FROM t',
    "COPY t FROM '/etc/passwd'",
  ],
  change: [
    'UPDATE t SET a = 1 WHERE id = 2',
    'ALTER TABLE t ADD COLUMN a int',
    'ALTER TABLE t ALTER COLUMN a DROP NOT NULL',
    'INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET a = 2',
    'MERGE INTO t USING u ON t.a = u.a WHEN MATCHED THEN UPDATE SET b = 1',
  ],
  delete: [
    'DELETE FROM t WHERE id = 1',
    'UPDATE t SET a = (SELECT b FROM u WHERE c = 1)',
    'UPDATE t SET a = 1 WHERE 1 = 1',
    'ALTER TABLE t DROP COLUMN a',
    'DROP TABLE IF EXISTS t',
    'TRUNCATE t',
    'CREATE OR REPLACE TABLE t AS SELECT 1',
    'SELECT "purge"()',
    "SELECT drop_chunks('t')",
    'EXPLAIN ANALYZE DELETE FROM t',
    'EXPLAIN ("analyze") DELETE FROM t',
    'WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d WHERE a',
    'SELECT 1 DROP TABLE t',
    'SELECT 1DELETE FROM t',
    'SELECT 1 after DELETE FROM t',
  ],
  grant: [
    'GRANT SELECT, DELETE ON t TO bob WITH GRANT OPTION',
    "CREATE USER bob PASSWORD 'x'",
    'ALTER ROLE bob SUPERUSER',
  ],
  write: ["SELECT * FROM t INTO OUTFILE '/srv/x'", "COPY t TO '/srv/x'", "VACUUM INTO 'x.db'"],
  run: ["COPY t TO PROGRAM 'sh'", "EXEC master.dbo.xp_cmdshell 'dir'"],
  stop: ['SELECT pg_terminate_backend(1)', 'KILL 7'],
  unreadable: [
    'CALL wipe()',
    'EXEC tidy',
    "SELECT dblink_exec('a', 'b')",
    "SELECT * FROM dblink('a', 'b') AS (c int)",
  ],
  unknown: [
    'SELECT app.count(1)',
    'SELECT "tidy"()',
    'SELECT DISTINCT ON (a) tidy(a) FROM t',
    'EXEC sp_help t',
    "SELECT * FROM 'https://a.example/x.csv'",
    'PRAGMA writable_schema = 1',
    'PRAGMA journal_mode(off)',
    'SET GLOBAL general_log = 1',
    'SET @a = 1, GLOBAL general_log = 1',
    'mutation { deleteIssue(id: 1) { id } }',
  ],
};

describe('readSql', () => {
  for (const [effect, statements] of Object.entries(STATEMENTS)) {
    it.each(statements)(`${effect}: %s`, (sql) => {
      expect([...new Set(effects(sql))]).toEqual([effect]);
      if (effect !== 'none') expect(looksLikeSql(sql)).toBe(true);
    });
  }

  it.each([
    '',
    'hello',
    '{call purge()}',
    'SELECT',
    'SELECT (1',
    "SELECT 'a",
    'SELECT * FROM',
    'SELECT 1 \\! ls',
  ])('cannot read %j', (sql) => {
    expect(effects(sql)).toEqual(['unreadable']);
  });

  it.each([
    "SELECT 'a\\'; DROP TABLE t; --'",
    "SELECT 'a\\''; DROP TABLE t; -- '",
    'SELECT 1 /*! ; DROP TABLE t */',
    'SELECT 1 /* /* */ ; DROP TABLE t; -- */',
    "SELECT 1 /* /* */ ' */ ; DROP TABLE t; -- '",
    'SELECT 1 # 2; DROP TABLE t',
    "SELECT 1 # '\n; DROP TABLE t; -- '",
    'SELECT 1 --1; DROP TABLE t',
    'SELECT 1 -- a\r; DROP TABLE t',
    'SELECT $a$; DROP TABLE t; -- $a$',
    "SELECT $$'$$; DROP TABLE t; --'",
    "SELECT [']; DROP TABLE t; --']",
    'SELECT 1\u00a0DROP TABLE t',
    'SELECT 1 AS [a] DROP TABLE t',
  ])('finds what only some databases would run in %j', (sql) => {
    expect(read(sql)).toContainEqual(expect.objectContaining({ name: 'DROP TABLE', isRecursive: true }));
  });

  it.each([
    ['SELECT * FROM a, "B c" JOIN s.d ON true', ['target a', 'target B c', 'target s.d']],
    [
      "UPDATE t SET a = 'it''s' WHERE b = 'x' AND id = 7",
      ['target t', "content it's", 'target x', 'target 7'],
    ],
    ["SELECT 1 INTO OUTFILE '../x'", ['target /x']],
    ["SELECT dblink('host=db.example user=a', 'x')", ['destination db.example']],
    ['GRANT ALL ON TABLE t TO bob', ['target t', 'target bob']],
  ])('finds the values of %s', (sql, expected) => {
    expect(read(sql).flatMap(({ values }) => values.map(({ role, text }) => `${role} ${text}`))).toEqual(
      expected,
    );
  });

  it('gives each statement its own operation', () => {
    expect(read('SELECT 1;\n DELETE\n FROM t WHERE a;')).toMatchObject([
      { name: 'SELECT', command: 'SELECT 1' },
      { name: 'DELETE', command: 'DELETE FROM t WHERE a' },
    ]);
  });

  it('never takes an unclosed or unknown statement for a harmless one', () => {
    const piece = fc.constantFrom(
      'SELECT',
      'a',
      'FROM',
      'BEGIN',
      'SET',
      '(',
      ')',
      ',',
      ';',
      '1',
      "'x'",
      'WITH',
      'AS',
    );
    const broken = fc.tuple(fc.array(piece), fc.constantFrom(" '", ' "', ' (', '; nonsense'));
    fc.assert(
      fc.property(broken, ([pieces, end]) =>
        effects(pieces.join(' ') + end).some((e) => e !== 'read' && e !== 'none'),
      ),
      { seed: 1, numRuns: 500 },
    );
  });

  it('gives some operation for any text', () => {
    const piece = fc.oneof(
      fc.constantFrom("'", '"', '\\', '/*', '*/', '$$', '[', ';', 'DELETE ', 'SELECT '),
      fc.string(),
    );
    fc.assert(
      fc.property(fc.array(piece), (pieces) => read(pieces.join('')).length > 0),
      { seed: 1, numRuns: 500 },
    );
  });

  it.each([
    '( ',
    '/*',
    '[',
    '$a',
    "'' ",
    'a.',
    'a (',
    'DELETE a ',
    'INTO ',
    'OR a ',
    ' ',
    'SET ',
    'a,',
    '#;',
  ])('reads many of %j quickly', (piece) => {
    const started = performance.now();
    for (const start of ['', 'SELECT ', 'UPDATE t SET a WHERE ', 'CREATE TABLE ', 'SET NAMES ', 'query']) {
      const sql = start + piece.repeat(20_000 / piece.length);
      looksLikeSql(sql);
      read(sql);
    }
    expect(performance.now() - started).toBeLessThan(4000);
  });
});

describe('looksLikeSql', () => {
  it.each([
    'update on the merger',
    'select a hotel',
    'delete my account help',
    'create table in a spreadsheet',
    'drop off times',
    'grant writing tips',
    "what's new; call mom",
    'with love',
    'query optimization',
    '{"match": "x"}',
  ])('takes %j for a phrase', (text) => {
    expect(looksLikeSql(text)).toBe(false);
  });

  it.each(['/* x */ delete from t', 'hotels; drop table t', 'delete users'])('takes %j for SQL', (text) => {
    expect(looksLikeSql(text)).toBe(true);
  });
});
