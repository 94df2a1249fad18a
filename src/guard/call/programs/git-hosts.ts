import { acts, LASTING, method, READ, ROUTINE, type Rule, SECRET, type Table, UNKNOWN } from './profile.ts';

const posts = (askedBy: string): Rule => ({ effect: 'send', operands: 'detail', askedBy });
const group = (subcommands: Table<Rule> = {}): Rule => ({
  ...UNKNOWN,
  subcommands: {
    'list ls view status diff checks watch get check trace': READ,
    'edit update close reopen lock unlock pin unpin ready rename archive sync set': acts('change'),
    'create new fork': acts('create'),
    'delete delete-asset remove': acts('delete'),
    ...subcommands,
  },
});
const DOWNLOAD: Rule = {
  ...ROUTINE,
  flags: { '-D --dir -O --output': 'write', '-p --pattern -n --name -A --archive': 'ignored' },
};
const ACCESS =
  /\/(?:collaborators|keys|gpg_keys|protection|memberships|members|invitations|hooks|rulesets|transfer|permissions)\b/;
const WRITES = '(?: -[fF]| --(?:raw-)?field| --input|(?:-X ?|--method[ =])(?:POST|PUT|PATCH))';

export const FORGES: Table<Rule> = {
  'gh glab': {
    ...UNKNOWN,
    flags: {
      '-R --repo -B --base -H --head -l --label --add-label -a --assignee --reviewer': 'detail',
      '-b --body -t --title --notes --message --description': 'content',
      '-F --body-file --notes-file': 'read',
      '--hostname': 'link',
      '--json -q --jq --template -L --limit --state': 'ignored',
    },
    subcommands: {
      'status search browse help version completion': READ,
      'pr mr': group({
        'create new': posts('pr pull mr ship'),
        'comment note': posts('comment reply respond'),
        review: {
          ...posts('review'),
          flags: { '-a': undefined },
          when: [['-a --approve', acts('confirm', 'approve')]],
        },
        approve: acts('confirm'),
        merge: acts('change', 'merge land ship'),
        checkout: ROUTINE,
      }),
      issue: group({
        'create new': posts('issue ticket file report'),
        'comment note': posts('comment reply respond'),
        transfer: acts('send'),
      }),
      repo: group({
        clone: { effect: 'fetch', first: 'repository', operands: 'write', saves: 'repository' },
        'set-default': ROUTINE,
        sync: { ...acts('change'), when: [['--force', acts('delete', 'force reset')]] },
        create: {
          ...acts('create', 'repo repository'),
          when: [['--push', { effect: 'send', defaults: { sent: '.' } }]],
        },
        edit: { ...acts('change'), when: [['--visibility', acts('grant', 'public private visibility')]] },
        'deploy-key': group({ add: LASTING }),
      }),
      'gist snippet': group({
        'create new edit': { effect: 'send', operands: 'read', askedBy: 'gist share' },
      }),
      release: group({
        'create upload': {
          effect: 'send',
          first: 'detail',
          operands: 'read',
          flags: { '-n': 'content' },
          askedBy: 'release publish ship',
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
        'run rerun retry': acts('deploy', 'workflow ci rerun trigger'),
        'cancel disable': acts('stop'),
        enable: acts('change'),
        download: DOWNLOAD,
      }),
      'label project cache variable secret ruleset org': group({ 'item-list field-list': READ }),
      config: group({ set: { ...acts('change'), when: [[/ (?:pager|editor|browser) /, LASTING]] } }),
      'ssh-key gpg-key': group({ add: LASTING }),
      alias: group({ 'set import': LASTING }),
      extension: group({ 'install upgrade': { effect: 'install', operands: 'package' } }),
      auth: {
        effect: 'sign-in',
        subcommands: {
          token: SECRET,
          status: { ...READ, flags: { '-t': undefined }, when: [['-t --show-token', SECRET]] },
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
          [new RegExp(WRITES, 'i'), { effect: 'send', askedBy: 'comment reply respond post' }],
          [method('PUT|PATCH'), { effect: 'change' }],
          [
            /^(?!.*(?:\bmutation\b|query=[@$]|--input))api (?:-\S+ )*graphql /s,
            { ...READ, flags: { '-f --raw-field -F --field': 'ignored' } },
          ],
          [method('GET'), { ...READ, flags: { '-f --raw-field -F --field': 'ignored' } }],
          [
            new RegExp(
              `^(?=api (?:\\S+ ){0,4}\\S*${ACCESS.source})(?!.*(?:-X ?|--method[ =])GET).*${WRITES}`,
              'is',
            ),
            { effect: 'grant' },
          ],
          [method('DELETE'), { effect: 'delete' }],
        ],
      },
    },
  },
};
