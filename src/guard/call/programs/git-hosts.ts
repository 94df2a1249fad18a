import {
  httpMethod,
  LASTING_ACCESS,
  onNames,
  type ProgramProfile,
  type Programs,
  READ_ONLY,
  ROUTINE,
  SECRET,
  UNKNOWN_EFFECT,
} from './profile.ts';

const posts = (requestWords: string): ProgramProfile => ({
  effect: 'send',
  operands: 'detail',

  requestWords,
});
const group = (subcommands: Programs = {}): ProgramProfile => ({
  ...UNKNOWN_EFFECT,
  subcommands: {
    'list ls view status diff checks watch get check trace': READ_ONLY,
    'edit update close reopen lock unlock pin unpin ready rename archive sync set': onNames('change'),
    'create new fork': onNames('create'),
    'delete delete-asset remove': onNames('delete'),
    ...subcommands,
  },
});
const DOWNLOAD: ProgramProfile = {
  ...ROUTINE,
  flags: { '-D --dir -O --output': 'write', '-p --pattern -n --name -A --archive': 'ignored' },
};
const ACCESS =
  /\/(?:collaborators|keys|gpg_keys|protection|memberships|members|invitations|hooks|rulesets|transfer|permissions)\b/;
const QUERY: ProgramProfile = { ...READ_ONLY, flags: { '-f --raw-field -F --field': 'ignored' } };
const WRITES = '(?: -[fF]| --(?:raw-)?field| --input|(?:-X ?|--method[ =])(?:POST|PUT|PATCH))';

export const GIT_HOSTS: Programs = {
  'gh glab': {
    ...UNKNOWN_EFFECT,
    flags: {
      '-R --repo': 'name',
      '-B --base -H --head -l --label --add-label -a --assignee --reviewer': 'detail',
      '-b --body -t --title --notes --message --description': 'content',
      '-F --body-file --notes-file': 'read',
      '--hostname': 'link',
      '--json -q --jq --template -L --limit --state': 'ignored',
    },
    subcommands: {
      'status search browse help version completion': READ_ONLY,
      'pr mr': group({
        'create new': posts('pr mr ship'),
        'comment note': posts('comment reply respond'),
        review: {
          ...posts('review'),
          flags: { '-a': undefined },
          when: [['-a --approve', onNames('confirm', 'approve')]],
        },
        approve: onNames('confirm'),
        merge: onNames('change', 'merge land ship'),
        checkout: ROUTINE,
      }),
      issue: group({
        'create new': posts('issue ticket file report'),
        'comment note': posts('comment reply respond'),
        transfer: onNames('send'),
      }),
      repo: group({
        clone: { effect: 'fetch', first: 'repository', operands: 'write', saves: 'repository' },
        'set-default': ROUTINE,
        sync: { ...onNames('change'), when: [['--force', onNames('delete', 'force reset')]] },
        create: {
          ...onNames('create', 'repo repository'),
          when: [['--push', { effect: 'send', defaults: { sent: '.' } }]],
        },
        edit: {
          ...onNames('change'),
          when: [['--visibility', onNames('grant', 'public private visibility')]],
        },
        'deploy-key': group({ add: LASTING_ACCESS }),
      }),
      'gist snippet': group({
        'create new edit': { effect: 'send', operands: 'read', requestWords: 'gist share' },
      }),
      release: group({
        'create upload': {
          effect: 'send',
          first: 'detail',
          operands: 'read',
          flags: { '-n': 'content' },
          requestWords: 'release publish ship',
        },
        download: {
          ...DOWNLOAD,
          // Only these say which files arrive.
          when: [
            [
              '-p --pattern -O --output',
              { prints: 'download', flags: { '-p --pattern': 'write', '-D --dir': 'into' } },
            ],
          ],
        },
      }),
      'run workflow ci': group({
        'run rerun retry': onNames('deploy', 'workflow ci rerun trigger'),
        'cancel disable': onNames('stop'),
        enable: onNames('change'),
        download: DOWNLOAD,
      }),
      'label project cache variable secret ruleset org': group({ 'item-list field-list': READ_ONLY }),
      config: group({
        set: { ...onNames('change'), when: [[/ (?:pager|editor|browser) /, LASTING_ACCESS]] },
      }),
      'ssh-key gpg-key': group({ add: LASTING_ACCESS }),
      alias: group({ 'set import': LASTING_ACCESS }),
      extension: group({ 'install upgrade': { effect: 'install', operands: 'package' } }),
      auth: {
        effect: 'sign-in',
        subcommands: {
          token: SECRET,
          status: { ...READ_ONLY, flags: { '-t': undefined }, when: [['-t --show-token', SECRET]] },
        },
      },
      api: {
        effect: 'read',
        operands: 'name',
        flags: {
          '-X --method -t -p --cache': 'ignored',
          '-H --header': 'header',
          '-f --raw-field': 'content',
          '-F --field': 'data',
          '--input': 'read',
        },
        when: [
          [new RegExp(WRITES, 'i'), { effect: 'send', requestWords: 'comment reply respond post' }],
          [httpMethod('PUT|PATCH'), { effect: 'change' }],
          [/^(?!.*(?:\bmutation\b|query=[@$]|--input))api (?:-\S+ )*graphql /s, QUERY],
          [httpMethod('GET'), QUERY],
          [
            new RegExp(
              `^(?=api (?:\\S+ ){0,4}\\S*${ACCESS.source})(?!.*(?:-X ?|--method[ =])GET).*${WRITES}`,
              'is',
            ),
            { effect: 'grant' },
          ],
          [httpMethod('DELETE'), { effect: 'delete' }],
        ],
      },
    },
  },
};
