import { onNames, type Programs, READ_ONLY, RUN, UNKNOWN_EFFECT } from './profile.ts';

const DROP = onNames('delete', 'database db schema');
const HOST = { '-h --host': 'link' } as const;

export const DATABASES: Programs = {
  psql: {
    effect: 'read',
    operands: 'remote-database',
    stdin: 'sql',
    flags: {
      ...HOST,
      '-c --command': 'sql',
      '-f --file': 'sql-file',
      '-o --output': 'write',
      '-d --dbname': 'remote-database',
      '-U --username -p --port -v -F -P': 'ignored',
    },
  },
  'mysql mariadb': {
    effect: 'read',
    stdin: 'sql',
    flags: { ...HOST, '-e --execute': 'sql', '-u --user -P --port -D': 'ignored', '-p --password': 'login' },
    attachedOnly: ['-p', '--password'],
  },
  'sqlite duckdb': {
    first: 'read',
    operands: 'sql',
    stdin: 'sql',
    syntax: 'long',
    flags: { '-cmd -c': 'sql', '-init': 'sql-file', '-separator': 'ignored' },
  },
  'sqlcmd clickhouse-client': {
    effect: 'read',
    stdin: 'sql',
    flags: { '-Q -q --query': 'sql', '-i': 'sql-file', '-S --host': 'link' },
  },
  'pg_dump pg_dumpall mysqldump mongodump pg_isready': {
    ...READ_ONLY,
    flags: { ...HOST, '-f --file --result-file --out': 'write', '-p': 'login' },
    attachedOnly: ['-p'],
  },
  'createdb initdb pg_ctl redis-server': RUN,
  'pg_restore mongorestore': { ...onNames('change', 'restore'), when: [['-c --clean --drop', DROP]] },
  'dropdb dropuser': { ...DROP, flags: { ...HOST, '-U -p': 'ignored' } },
  mysqladmin: {
    ...RUN,
    when: [
      [/\bdrop\b/, DROP],
      [/\bshutdown\b/, { effect: 'stop' }],
    ],
  },
  'redis-cli valkey-cli': {
    ...UNKNOWN_EFFECT,
    flags: { '-h -u': 'link', '-p -n --pattern': 'ignored', '-a': 'login' },
    when: [
      [
        /^(?:-\S+ (?:[^-\s]\S* )?)*(?:ping|info|keys|scan|[hm]?get|hgetall|ttl|type|exists|dbsize|[lxz]range|[lx]len|smembers|config get)\b|--scan/i,
        READ_ONLY,
      ],
      [/(?:^| )(?:flushall|flushdb|del|unlink)(?: |$)/i, onNames('delete', 'flush clear cache redis')],
    ],
  },
  etcdctl: {
    ...UNKNOWN_EFFECT,
    flags: { '--endpoints': 'link', '--user --password': 'login', '--cacert --cert --key': 'ignored' },
    subcommands: {
      'get watch version': READ_ONLY,
      put: onNames('change'),
      'del rm rmdir': onNames('delete', 'key keys etcd'),
    },
  },
  'mongo mongosh': {
    ...UNKNOWN_EFFECT,
    flags: { '--eval': 'content', '--host': 'link' },
    when: [
      [/\.(?:find|findOne|count|countDocuments|stats|getCollectionNames)\(/, READ_ONLY],
      [
        /\.(?:insert|update|replace|create|bulk|findOneAnd|runCommand|adminCommand)\w*\(|require\(/,
        { effect: 'change' },
      ],
      [/\.(?:drop|delete|remove)\w*\(/, DROP],
    ],
  },
};
