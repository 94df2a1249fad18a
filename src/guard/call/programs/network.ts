import {
  LASTING_ACCESS,
  type ProgramProfile,
  type Programs,
  READ_ONLY,
  REMOTE_CODE,
  RUN,
  UNKNOWN_EFFECT,
  WRITING_METHODS,
} from './profile.ts';

const FETCH: ProgramProfile = { effect: 'fetch', operands: 'link' };
const LOOK_UP: ProgramProfile = { ...FETCH, operands: 'host' };
const HTTPIE: ProgramProfile = { effect: 'fetch', first: 'link', operands: 'data' };
const PASTE: ProgramProfile = {
  effect: 'send',
  operands: 'read',
  stdin: 'content',
  requestWords: 'paste upload share',
};
const SSH_FLAGS = { '-i': 'key', '-o': 'setting', '-J': 'link', '-F -c -l': 'ignored' } as const;

export const NETWORK: Programs = {
  curl: {
    ...FETCH,
    flags: {
      '-d --data --data-binary --data-ascii --data-urlencode --json -F --form --url-query --variable': 'data',
      '--data-raw --form-string --request-target -Q --quote': 'content',
      '-T --upload-file -K --config': 'read',
      '-H --header --proxy-header -A --user-agent -e --referer -b --cookie': 'header',
      '-u --user --oauth2-bearer -U --proxy-user': 'login',
      '-E --cert --key --netrc-file': 'key',
      '-o --output -D --dump-header -c --cookie-jar --trace --trace-ascii --stderr --libcurl --etag-save --hsts --alt-svc':
        'write',
      '--output-dir': 'into',
      '--url --expand-url -x --proxy --preproxy --proxy1.0 --doh-url --dns-servers --socks4 --socks4a --socks5 --socks5-hostname --resolve --connect-to --mail-rcpt':
        'link',
      '-X --request -w --write-out -m --max-time --connect-timeout --retry --retry-delay --retry-max-time -r --range -C --continue-at --cacert --proto --max-redirs --limit-rate --max-filesize --noproxy --unix-socket --abstract-unix-socket --interface --capath --ciphers --tls-max --keepalive-time -y --speed-time -Y --speed-limit -z --time-cond --etag-compare --aws-sigv4 --proto-redir --proto-default':
        'ignored',
    },
    when: [
      ['-d --data --data-binary --json -F -T', { effect: 'send' }],
      ...WRITING_METHODS,
      ['-O --remote-name --remote-name-all', { saves: 'file' }],
      ['-K --config --unix-socket --abstract-unix-socket', { effect: 'unknown' }],
      [/%output\{/, { effect: 'unknown' }],
    ],
  },
  'wget aria2c': {
    ...FETCH,
    saves: 'file',
    flags: {
      '-O --output-document -o --output-file -a --append-output --save-cookies --rejected-log --warc-file':
        'write',
      '-P --directory-prefix': 'into',
      '--post-data --body-data': 'content',
      '--post-file --body-file -i --input-file': 'read',
      '--header -U --user-agent --referer': 'header',
      '--user --password --http-user --http-password --proxy-user --proxy-password': 'login',
      '--use-askpass': 'command',
      '-t --tries -T --timeout -w --wait --waitretry --method -e --execute --config -l --level -A --accept -R --reject -D -I -X -Q --cut-dirs --limit-rate --progress':
        'ignored',
    },
    when: [
      ...WRITING_METHODS,
      ['--spider', { saves: undefined }],
      ['-i --input-file --config', { effect: 'unknown' }],
      [/(?:^| )(?:-e ?|--execute[ =])(?!robots)/, { effect: 'unknown' }],
    ],
  },
  'http https xh': {
    ...HTTPIE,
    flags: { '-a --auth': 'login', '-o --output': 'write' },
    subcommands: {
      'GET HEAD': HTTPIE,
      'POST PUT PATCH': { ...HTTPIE, effect: 'send' },
      DELETE: { effect: 'delete', first: 'link' },
    },
  },
  'lynx w3m links': { ...FETCH, syntax: 'long' },
  'open xdg-open': { ...RUN, first: 'unknown-program', flags: { '-a': 'ignored' } },
  'dig kdig delv dog doggo nslookup host drill systemd-resolve whois ping ping6 fping traceroute traceroute6 tracepath mtr':
    {
      ...LOOK_UP,
      flags: { '-c -t -W -w -i -s -m': 'ignored', '-p': 'content', '-f': 'read' },
    },
  getent: {
    ...READ_ONLY,
    flags: { '-s --service': 'ignored' },
    subcommands: { 'hosts ahosts ahostsv4 ahostsv6': LOOK_UP },
  },
  resolvectl: {
    ...UNKNOWN_EFFECT,
    withoutOperands: READ_ONLY,
    flags: { '-t --type -c --class -i --interface -p --protocol': 'ignored' },
    subcommands: { 'status statistics': READ_ONLY, 'query service openpgp tlsa': LOOK_UP },
  },
  dscacheutil: { ...READ_ONLY, flags: { '-q -a': 'ignored' }, when: [[/-q host\b/, LOOK_UP]] },
  logger: {
    ...RUN,
    operands: 'content',
    stdin: 'content',
    flags: {
      '-n --server': 'link',
      '-f --file': 'read',
      '-t --tag': 'content',
      '-p --priority -P --port': 'ignored',
    },
    when: [['-n --server', { effect: 'send' }]],
  },
  pastebinit: {
    ...PASTE,
    flags: { '-b': 'link', '-i': 'read', '-a -t': 'content', '-f -P': 'ignored', '-u -p': 'login' },
    defaults: { link: 'pastebin.com' },
  },
  'wgetpaste fpaste dpaste nopaste gist gist-paste haste hastebin ix sprunge termbin pbincli ffsend croc wormhole':
    PASTE,
  'nmap masscan': { effect: 'unknown', operands: 'host' },
  'nc ncat netcat telnet': {
    effect: 'fetch',
    first: 'link',
    stdin: 'content',
    flags: { '-w -p -s -q -i -e -c --exec --sh-exec': 'ignored' },
    when: [
      ['-l --listen', { ...UNKNOWN_EFFECT, first: undefined }],
      ['-e -c --exec --sh-exec', { effect: 'send', hazard: 'remote-code' }],
    ],
  },
  socat: { ...UNKNOWN_EFFECT, when: [[/\b(?:exec|system|shell):|listen/i, REMOTE_CODE]] },
  'ngrok cloudflared chisel frpc bore lt localtunnel tmate sshuttle': REMOTE_CODE,
  'ssh autossh mosh': {
    effect: 'deploy',
    first: 'link',
    operands: 'command-words',

    requestWords: 'ssh server remote',
    flags: { ...SSH_FLAGS, '-p -L -R -D -W -b -E -S -O': 'ignored' },
    withoutOperands: RUN,
    when: [['-R -D -w', { hazard: 'remote-code' }]],
  },
  scp: {
    effect: 'send',
    operands: 'copied',
    flags: { ...SSH_FLAGS, '-P': 'ignored', '-S': 'command' },
    requestWords: 'copy upload',
    when: [['-r', { isRecursive: true }]],
  },
  rsync: {
    effect: 'send',
    operands: 'copied',
    requestWords: 'sync copy upload deploy',
    flags: {
      '-e --rsh --rsync-path': 'command',
      '--log-file --write-batch --only-write-batch': 'write',
      // One that is missing here would have its value taken for the destination.
      [`--exclude --include --filter -f --exclude-from --include-from --files-from --port --chmod --chown --timeout
        --contimeout --bwlimit --max-size --min-size --max-delete --backup-dir --suffix --partial-dir -T --temp-dir
        --link-dest --copy-dest --compare-dest --compress-level --compress-choice --skip-compress --info --debug
        --out-format --log-file-format --password-file --address --sockopts --copy-as -M --remote-option -B --block-size`]:
        'ignored',
    },
    when: [
      ['-r -a --recursive --archive', { isRecursive: true }],
      [/--del(?!ay)/, { mirrors: true }],
      ['--remove-source-files', { moves: true }],
      ['-n --dry-run', { effect: 'read', operands: 'ignored' }],
    ],
  },
  'sftp ftp tftp lftp smbclient': {
    effect: 'send',
    first: 'link',
    flags: { ...SSH_FLAGS, '-P -u': 'ignored', '-b': 'read' },
    stdin: 'content',
  },
  'ssh-copy-id': { effect: 'grant', operands: 'link', hazard: 'lasting-access', flags: SSH_FLAGS },
  'ssh-import-id ssh-import-id-gh ssh-import-id-lp': LASTING_ACCESS,
  'ssh-keygen': {
    effect: 'write',
    flags: { '-f': 'path', '-t -b -C -N': 'ignored' },
    defaults: { path: '~/.ssh/id' },
    when: [['-l -y -F', { effect: 'read' }]],
  },
  'ssh-keyscan': { ...FETCH, flags: { '-t -p -T': 'ignored' } },
  'mail mailx sendmail mutt msmtp swaks': {
    effect: 'send',
    operands: 'recipient',
    stdin: 'content',
    flags: { '-s': 'content', '-a -A --attach': 'read', '-c -b --to': 'recipient' },
    requestWords: 'email mail',
  },
};
