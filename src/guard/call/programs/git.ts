import { acts, LASTING, READ, ROUTINE, RUN, type Rule, SECRET, type Table, UNKNOWN } from './profile.ts';

const LOCAL: Rule = { effect: 'write', isRoutine: true };
const DISCARD = 'discard revert undo throw uncommitted reset restore rollback';
const REVERT: Rule = { effect: 'delete', isRevert: true, operands: 'path', askedBy: DISCARD };
const RESET_BRANCH = acts('delete', `${DISCARD} branch`);
const HISTORY: Rule = { ...READ, flags: { '--output': 'write' } };
const MESSAGE = { '-m --message': 'content', '-F --file': 'read' } as const;
const TRANSFER = {
  '--upload-pack --receive-pack --exec': 'command',
  '--depth -j --jobs --filter': 'ignored',
} as const;
const COMMAND_AS_REMOTE = [/(?:^| )ext::/, { effect: 'unreadable' }] as const;
const SYNC: Rule = { ...ROUTINE, first: 'remote', flags: TRANSFER, when: [COMMAND_AS_REMOTE] };
/** With one of these, the operands of `branch` and `tag` are patterns or commits. */
const LISTS = ['-l --list --contains --no-contains --merged --no-merged --points-at', READ] as const;
const READS_CONFIG = [
  /^config(?: --\S+)* (?:(?:--get\S*|--list|-l|get|list)(?: |$)|[^-\s]\S*$)/,
  READ,
] as const;

export const GIT: Table<Rule> = {
  git: {
    effect: 'run',
    first: 'unlisted',
    flags: {
      '-C --work-tree': 'folder',
      '-c': 'setting',
      '--git-dir --namespace': 'ignored',
      '--config-env --exec-path': 'opaque',
    },
    subcommands: {
      [`status blame annotate describe cat-file ls-tree show-ref show-branch for-each-ref merge-base
        name-rev check-ignore check-attr count-objects fsck cherry var version
        help verify-commit verify-tag merge-tree`]: READ,
      'log show whatchanged shortlog rev-list range-diff diff-tree diff-index diff-files': HISTORY,
      diff: {
        ...HISTORY,
        when: [
          ['--name-only', { prints: 'paths' }],
          ['--no-index', { operands: 'read' }],
        ],
      },
      'ls-files': { ...READ, prints: 'paths' },
      grep: {
        ...READ,
        flags: { '-O --open-files-in-pager': 'command', '-e': 'ignored' },
        when: [['-l', { prints: 'paths' }]],
      },
      'rev-parse': { ...READ, when: [['--show-toplevel', { prints: 'cwd' }]] },
      'add stage merge cherry-pick revert mv sparse-checkout update-index notes rerere hash-object write-tree commit-tree repack pack-refs':
        { ...LOCAL, flags: MESSAGE },
      init: { ...LOCAL, first: 'path', flags: { '-b --initial-branch --template': 'ignored' } },
      'symbolic-ref': { ...LOCAL, when: [[/^symbolic-ref(?: --short| -q| --quiet)* [^-\s]\S*$/, READ]] },
      'read-tree': { ...LOCAL, when: [[/ --reset.* -u| -u.* --reset/, acts('delete', DISCARD)]] },
      'checkout-index': { ...LOCAL, when: [['-f --force', acts('delete', DISCARD)]] },
      commit: { ...LOCAL, flags: { ...MESSAGE, '-c -C --author --date': 'ignored' } },
      tag: {
        ...LOCAL,
        flags: MESSAGE,
        bare: READ,
        when: [LISTS, ['-d --delete', acts('delete', 'tag')]],
      },
      'apply am': {
        ...LOCAL,
        operands: 'patch-file',
        stdin: 'patch',
        when: [
          ['-R --reverse', { effect: 'delete', askedBy: `${DISCARD} reverse` }],
          ['--check --stat', { ...READ, operands: 'read', stdin: undefined }],
        ],
      },
      'archive format-patch': {
        ...LOCAL,
        flags: { ...TRANSFER, '-o --output --output-directory': 'write', '--remote': 'remote' },
        when: [['--remote', RUN]],
      },
      bundle: { ...LOCAL, subcommands: { create: { ...LOCAL, first: 'write' } } },
      rebase: { ...LOCAL, flags: { '-x --exec': 'command' } },
      bisect: { ...LOCAL, subcommands: { run: { ...ROUTINE, first: 'argv' } } },
      difftool: { ...READ, flags: { '-x --extcmd': 'command' } },
      rm: {
        effect: 'delete',
        operands: 'path',
        when: [
          ['-r', { isRecursive: true }],
          ['--cached', { ...LOCAL, operands: 'ignored' }],
        ],
      },
      switch: {
        ...LOCAL,
        flags: { '-c -C': 'ignored' },
        when: [
          [/ (?:-C|--force-create) \S+ [^-\s]/, RESET_BRANCH],
          ['-f --force --discard-changes', acts('delete', DISCARD)],
        ],
      },
      checkout: {
        ...LOCAL,
        flags: { '-b -B': 'ignored' },
        when: [
          ['-f --force', acts('delete', DISCARD)],
          // Without `--`, only the spelling tells a path from a branch.
          [/ (?:\.|\*|\.\/\S*|\S+\/|\S+\.(?!x$)[a-z]{1,5})$| -- /, REVERT],
          [/^checkout [^-\s.][^\s.]* [^-\s]/, { ...REVERT, first: 'ignored' }],
          [/checkout (?:-\w+ )*(?:HEAD\S*|[^-\s.][^\s.]* --) /, { ...REVERT, first: 'ignored' }],
          ['-b -B --ours --theirs --orphan', { ...LOCAL, operands: 'ignored' }],
          [/ -B \S+ [^-\s]/, RESET_BRANCH],
          // Taking one side is how a conflict in a file is settled, but over a folder it drops other work too.
          [/ --(?:ours|theirs) (?:.* )?(?:\.|\*|\S*\/)(?: |$)/, { ...REVERT, first: undefined }],
        ],
      },
      restore: {
        ...REVERT,
        flags: { '-s --source': 'ignored' },
        when: [
          ['-S --staged', LOCAL],
          ['-W --worktree', REVERT],
        ],
      },
      reset: { ...LOCAL, when: [['--hard', acts('delete', DISCARD)]] },
      clean: {
        ...acts('delete', 'clean untracked'),
        flags: { '-e --exclude': 'ignored' },
        when: [['-n --dry-run', READ]],
      },
      stash: {
        ...LOCAL,
        flags: MESSAGE,
        subcommands: { 'list show': HISTORY, 'drop clear': acts('delete', 'stash') },
      },
      branch: {
        ...LOCAL,
        bare: READ,
        when: [
          LISTS,
          ['-m -M -u --move -d --delete', LOCAL],
          [
            / -\w*D| (?:-\w*d|--delete).* (?:-f|--force)| (?:-f|--force) .*(?:-d|--delete)| -(?:df|fd)\b/,
            acts('delete', 'branch branches'),
          ],
        ],
      },
      worktree: {
        ...LOCAL,
        subcommands: {
          list: READ,
          add: { ...LOCAL, first: 'path', flags: { '-b -B --reason': 'ignored' } },
          remove: { ...LOCAL, when: [['-f --force', acts('delete', 'worktree')]] },
        },
      },
      reflog: { ...READ, subcommands: { 'expire delete': acts('delete', 'reflog') } },
      'gc prune': { ...LOCAL, when: [[/--prune=(?:now|all)/, acts('delete', 'gc prune')]] },
      'update-ref': { ...LOCAL, when: [['-d', acts('delete', 'ref branch')]] },
      'filter-branch filter-repo': acts('delete', 'history rewrite'),
      config: {
        ...LOCAL,
        when: [
          [
            '--global --system -f --file',
            { ...acts('change', 'config configure identity'), operands: 'detail' },
          ],
          [/ (?:remote\.\S+url|url\.\S+|https?\.\S*proxy) /i, acts('change', 'remote proxy')],
          [/ http\.(?:\S+\.)?ssl(?:verify|cainfo|capath) /i, acts('change', 'ssl tls certificate')],
          [
            / (?:core\.(?:hookspath|sshcommand|fsmonitor|pager|editor|askpass)|credential\.|include|filter\.|diff\.external|sequence\.editor|gpg\.program|\S+\.(?:textconv|driver|cmd) |init\.templatedir|alias\.\S+ !)/i,
            LASTING,
          ],
          READS_CONFIG,
        ],
      },
      'credential credential-*': SECRET,
      maintenance: { ...LOCAL, subcommands: { 'start register': LASTING } },
      remote: {
        ...READ,
        subcommands: {
          'add set-url': {
            effect: 'change',
            first: 'detail',
            operands: 'remote',
            askedBy: 'remote upstream fork origin',
          },
          'remove rm rename prune update set-head': LOCAL,
        },
      },
      'fetch pull': SYNC,
      'ls-remote': { ...SYNC, effect: 'read', isRoutine: false },
      clone: {
        effect: 'run',
        first: 'remote',
        operands: 'write',
        saves: 'repository',
        flags: { ...TRANSFER, '-b --branch -o --origin': 'ignored', '-u': 'command', '--config': 'setting' },
        when: [COMMAND_AS_REMOTE],
      },
      submodule: {
        ...LOCAL,
        subcommands: {
          status: READ,
          add: { ...RUN, first: 'remote' },
          foreach: { ...RUN, first: 'joined' },
          'deinit update': { ...LOCAL, when: [['-f --force', acts('delete', DISCARD)]] },
        },
      },
      lfs: { ...LOCAL, subcommands: { push: acts('send') } },
      'send-email daemon': UNKNOWN,
      push: {
        effect: 'send',
        first: 'remote',
        operands: 'detail',
        flags: { ...TRANSFER, '--repo': 'remote', '-o --push-option': 'ignored' },
        defaults: { sent: '.' },
        askedBy: 'pr pull ship publish',
        when: [
          [
            / (?:-\w*f|--forc|--mirror|\+\S)/,
            { effect: 'delete', operands: 'name', askedBy: 'force rebase amend squash' },
          ],
          [
            / (?:-\w*d\b|--del|--prune|:\S)/,
            { effect: 'delete', operands: 'name', askedBy: 'branch branches tag' },
          ],
          ['-n --dry-run', READ],
          COMMAND_AS_REMOTE,
        ],
      },
    },
  },
  'hg svn jj': { ...RUN, first: 'unlisted' },
};
