import type { Operation } from '../operation.ts';

/** A kind of statement, by a pattern for its outline. The pattern's `file` group is a file that it writes or loads. */
interface StatementKind extends Pick<Operation, 'effect' | 'hazard' | 'isRecursive' | 'requestWords'> {
  pattern: RegExp;
}

/** In these patterns `NAME` is one token, and `...` is any tokens. */
function pattern(source: string, flags = 'i'): RegExp {
  const tight = source.replace(/\n */g, '');
  return new RegExp(tight.replaceAll('NAME', '[^ ]+').replaceAll('...', '(?:.* )?'), flags);
}
const start = (source: string): RegExp => pattern(`^(?:${source})(?: |$)`);
const { raw } = String;

const OBJECT = `(?:TABLE|VIEW|INDEX|DATABASE|SCHEMA|SEQUENCE|FUNCTION|PROC|PROCEDURE|TRIGGER|TYPE|EXTENSION|POLICY
  |ROLE|USER|LOGIN|GROUP|SERVER|SYSTEM|EVENT|RULE|DOMAIN|OWNED|PUBLICATION|SUBSCRIPTION|ASSEMBLY)`;
const MODIFIERS = `(?:(?:OR|REPLACE|ALTER|TEMP|TEMPORARY|UNIQUE|MATERIALIZED|VIRTUAL|UNLOGGED|FOREIGN|CLUSTERED
  |NONCLUSTERED) ){0,4}`;

/**
 * Where a statement that does more than read begins inside another: in a `WITH` clause, after `EXPLAIN ANALYZE`, or
 * in SQL Server, which needs no semicolon between statements.
 */
export const INNER_STATEMENT = pattern(
  raw` (?<!^(?:EXPLAIN|EXPLAIN QUERY PLAN|SHOW) )(?=
    (?<!(?:^| )(?:GRANT|REVOKE|DENY|,|FOR|KEY|THEN|OF|OR) )
      (?:DELETE|UPDATE|INSERT|MERGE|TRUNCATE|CREATE|ALTER|DROP|GRANT|REVOKE|DENY|EXEC|EXECUTE)
      (?! (?:ON|OPTION|CASCADE|RESTRICT|SET|NO ACTION|AS|DEFAULT|NOT|COLUMN|CONSTRAINT) ) [^ (),=<>\]\x60]
    |REFRESH MATERIALIZED |EXEC(?:UTE)? \(|(?:BACKUP|RESTORE) (?:DATABASE|LOG) |KILL \d|(?:DISABLE|ENABLE) TRIGGER NAME ON 
    |(?:SHUTDOWN|RECONFIGURE|DBCC|WAITFOR|SETUSER|WRITETEXT|UPDATETEXT)(?! (?:FROM|[,=]) )(?: |$))`,
  'gi',
);

export const OBJECT_NAME = pattern(`^(?:CREATE|ALTER|DROP) ${MODIFIERS}(${OBJECT}) `);

/** The first kind that matches a statement gives its effect. */
export const STATEMENT_KINDS: readonly StatementKind[] = [
  {
    effect: 'run',
    hazard: 'remote-code',
    pattern: start(raw`COPY ...PROGRAM '\d+|(?:EXEC|EXECUTE) ...(?:[\w.]*\.)?XP_CMDSHELL|XP_CMDSHELL`),
  },
  { effect: 'write', pattern: start(raw`(?:COPY ...TO|VACUUM ...INTO|ATTACH(?: DATABASE)?) (?<file>'\d+)`) },
  { effect: 'write', pattern: pattern(raw` INTO (?:OUTFILE|DUMPFILE) (?<file>'\d+)`) },
  {
    effect: 'create',
    pattern: start(raw`(?:COPY ...FROM|LOAD ...INFILE) (?<file>'\d+)`),
    requestWords: ['import', 'load'],
  },

  {
    effect: 'grant',
    pattern: start(`GRANT|REVOKE|DENY|REASSIGN|SET (?:PASSWORD|ROLE|SESSION AUTHORIZATION)
      |(?:CREATE|ALTER) (?:ROLE|USER|LOGIN|GROUP|POLICY|DEFAULT PRIVILEGES)|DROP POLICY
      |ALTER ...(?:OWNER TO|DISABLE ROW LEVEL SECURITY)`),
  },

  {
    effect: 'delete',
    pattern: start('DROP (?:DATABASE|SCHEMA|OWNED)'),
    isRecursive: true,
    requestWords: ['database'],
  },
  {
    effect: 'delete',
    pattern: start(
      `DROP ${MODIFIERS}TABLE|TRUNCATE|CREATE OR REPLACE (?:TRANSIENT )?(?:TABLE|SCHEMA|DATABASE)`,
    ),
    isRecursive: true,
    requestWords: ['table'],
  },
  { effect: 'delete', pattern: start('DROP NAME') },
  {
    effect: 'delete',
    pattern: start('ALTER ...(?:DROP(?! (?:DEFAULT|NOT NULL)(?: |$))|TRUNCATE)'),
    requestWords: ['drop'],
  },
  { effect: 'delete', pattern: start('DELETE NAME|MERGE ...THEN DELETE'), requestWords: ['rows', 'records'] },

  { effect: 'stop', pattern: start('KILL|SHUTDOWN'), requestWords: ['terminate', 'cancel'] },
  // A procedure or block may do anything. SQL Server's own procedures that list metadata are known not to.
  {
    effect: 'unreadable',
    pattern: start(
      raw`(?:CALL|DO|EXEC|EXECUTE)(?! (?:SYS\.)?SP_(?:HELP\w*|WHO2?|COLUMNS|TABLES|SPACEUSED)(?: |$))`,
    ),
  },

  // What these do depends on code that they store or run.
  {
    effect: 'unknown',
    pattern: start(`CREATE ${MODIFIERS}(?:FUNCTION|PROC|PROCEDURE|TRIGGER|RULE|EVENT|DEFINER)`),
  },
  { effect: 'unknown', pattern: start('ALTER SYSTEM|CREATE (?:SERVER|SUBSCRIPTION|ASSEMBLY)') },

  {
    effect: 'change',
    pattern: start('UPDATE ...SET|ALTER NAME|MERGE|RENAME|COMMENT ON|REFRESH MATERIALIZED'),
  },
  {
    effect: 'change',
    pattern: start('REPLACE|INSERT OR REPLACE|INSERT ...(?:DO|KEY) UPDATE'),
    requestWords: ['add', 'insert'],
  },
  { effect: 'change', pattern: start(`CREATE OR REPLACE|VACUUM|REINDEX|ANALYZE|OPTIMIZE`) },
  { effect: 'create', pattern: start('INSERT NAME|CREATE NAME'), requestWords: ['add'] },
  {
    effect: 'create',
    pattern: start(raw`(?:SELECT|WITH|EXPLAIN|TABLE|VALUES|\() ...INTO(?! @)`),
    requestWords: ['copy', 'table'],
  },

  {
    effect: 'read',
    pattern: start(raw`(?:\( )*(?:SELECT|WITH|VALUES|TABLE) NAME|(?:SHOW|EXPLAIN|DESCRIBE|DESC) NAME`),
  },
  { effect: 'read', pattern: start('COPY ...TO STDOUT') },
  {
    effect: 'read',
    pattern: pattern(raw`^PRAGMA (?:\w+\.)?(?:
      (?:TABLE_X?INFO|TABLE_LIST|INDEX_X?INFO|INDEX_LIST|FOREIGN_KEY_(?:LIST|CHECK)|(?:INTEGRITY|QUICK)_CHECK)
        (?: \( NAME \))?
      |DATABASE_LIST|COMPILE_OPTIONS|FOREIGN_KEYS|JOURNAL_MODE|ENCODING|PAGE_(?:COUNT|SIZE)|(?:USER|SCHEMA)_VERSION)$`),
  },
  // The listing commands of `sqlite3` and `psql`.
  {
    effect: 'read',
    pattern: pattern(raw`^(?:\. (?:TABLES|SCHEMA|INDEXES)|\\ (?:D[A-Z]{0,2}|L)(?: \+)?)(?: [\w.]+)?$`),
  },

  {
    effect: 'none',
    pattern: pattern(raw`^(?:
      (?:BEGIN|START|COMMIT|END|ROLLBACK)(?: (?:TRANSACTION|TRAN|WORK|DEFERRED|IMMEDIATE|EXCLUSIVE|READ|ONLY))*
      |(?:SAVEPOINT|(?:RELEASE|ROLLBACK TO)(?: SAVEPOINT)?|USE) NAME
      |PRAGMA (?:FOREIGN_KEYS = (?:ON|1)|BUSY_TIMEOUT = \d+)
      |SET (?:LOCAL |SESSION )?(?:SEARCH_PATH|(?:STATEMENT|LOCK)_TIMEOUT|TIME[_ ]?ZONE|NAMES|NOCOUNT|WORK_MEM
        |TRANSACTION|CLIENT_ENCODING|@ \w+)(?: (?!GLOBAL|PERSIST|PASSWORD|@)NAME)*)$`),
  },
  {
    effect: 'unknown',
    pattern:
      start(`CALL|DO|EXEC|EXECUTE|PRAGMA|SET|RESET|COPY|LOAD|ATTACH|DETACH|PREPARE|DECLARE|LOCK|NOTIFY|FLUSH
      |BACKUP|RESTORE|DBCC|INSTALL|BEGIN|COMMIT|ROLLBACK`),
  },
];

/** What a function that is not pure does, by its name. Any other is `unknown`. */
export const IMPURE_FUNCTIONS: readonly StatementKind[] = [
  { effect: 'stop', pattern: /^pg_(?:terminate|cancel)_backend$/, requestWords: ['terminate', 'cancel'] },
  // These run a statement or code that they are given.
  {
    effect: 'unreadable',
    pattern:
      /(?:^|\.)(?:dblink(?:_exec|_send_query|_open)?|query_to_xml\w*|sys_(?:exec|eval)|load_extension)$/,
  },
  { effect: 'delete', pattern: /(?:^|[._])(?:delete|drop|purge|wipe|truncate|destroy|erase|unlink)(?:_|$)/ },
];

/** Beginnings that tell a statement from a phrase such as "update on the merger". */
export const STATEMENT_START = start(raw`
  SELECT (?:.*[^\w ].*|\d+|...(?:FROM|INTO|DELETE|DROP|TRUNCATE|GRANT|EXEC|EXECUTE|SHUTDOWN))|\( (?:\( )*(?:SELECT|WITH)
  |WITH ...AS (?:NOT )?(?:MATERIALIZED )?\(|VALUES \(|TABLE NAME$
  |(?:EXPLAIN|ANALYZE|BEGIN|USE NAME|IF) ...(?:SELECT|INSERT|UPDATE|DELETE|MERGE|CREATE|DROP|EXEC|EXECUTE)
  |(?:INSERT|REPLACE|MERGE) (?:...INTO|NAME (?:\(|VALUES|SELECT|SET|USING))|UPDATE ...SET (?:\(|NAME [-+]? ?=)
  |DELETE (?:NAME$|(?:NAME (?:, NAME )*)?FROM|LOW_PRIORITY|QUICK|IGNORE|TOP \(|NAME (?:WHERE|OUTPUT))
  |TRUNCATE (?:TABLE|ONLY|NAME(?:$| ,| CASCADE| RESTART))|(?:DROP|ALTER) ${MODIFIERS}(?:${OBJECT}|DEFAULT) NAME
  |CREATE ${MODIFIERS}(?:DEFINER|${OBJECT} (?:IF NOT|NAME$|...(?:[(@]|'\d+|AS|ON|LIKE|WITH|USING|SUPERUSER|LOGIN)))
  |(?:GRANT|DENY) ...TO|REVOKE ...FROM|(?:RENAME|LOCK) TABLES?|COMMENT ON (?:TABLE|COLUMN)|REASSIGN OWNED
  |COPY ...(?:TO|FROM) (?:'\d+|PROGRAM|STDIN|STDOUT)|LOAD (?:DATA ...INFILE|'\d+)|(?:DO|ATTACH(?: DATABASE)?) '\d+
  |(?:CALL|DO) NAME \(|DO LANGUAGE|EXEC|EXECUTE (?:NAME$|...(?:[(@]|'\d+))|XP_CMDSHELL|DECLARE @|PREPARE NAME (?:AS|FROM)
  |PRAGMA|DBCC|KILL \d+|(?:BACKUP|RESTORE) DATABASE NAME (?:TO|FROM)|VACUUM (?:FULL|INTO|ANALYZE)
  |SET (?:GLOBAL|ROLE|SESSION|...=|NAME TO NAME$)|SHOW (?:TABLES|DATABASES|COLUMNS|CREATE)|DESCRIBE NAME$
  |(?:BEGIN|COMMIT|ROLLBACK|VACUUM|SHUTDOWN)$`);
