import {
  LASTING_ACCESS,
  onNames,
  type ProgramProfile,
  type Programs,
  READ_ONLY,
  ROUTINE,
  RUN,
  SECRET,
  UNKNOWN_EFFECT,
} from './profile.ts';

const LOCAL: ProgramProfile = { effect: 'write', isRoutine: true };
const DISCARD = 'discard revert undo throw uncommitted reset restore rollback';
const REVERT: ProgramProfile = { effect: 'delete', isRevert: true, operands: 'path', requestWords: DISCARD };
const DROP_CHANGES = onNames('delete', DISCARD);
const RESET_BRANCH = onNames('delete', `${DISCARD} branch`);
const HISTORY: ProgramProfile = { ...READ_ONLY, flags: { '--output': 'write' } };
const MESSAGE = { '-m --message': 'content', '-F --file': 'read' } as const;
const TRANSFER = {
  '--upload-pack --receive-pack --exec': 'command',
  '--depth -j --jobs --filter': 'ignored',
} as const;
const COMMAND_AS_REMOTE = [/(?:^| )ext::/, { effect: 'unreadable' }] as const;
const SYNC: ProgramProfile = { ...ROUTINE, first: 'remote', flags: TRANSFER, when: [COMMAND_AS_REMOTE] };
/** With one of these, the operands of `branch` and `tag` are patterns or commits. */
const LISTS = ['-l --list --contains --no-contains --merged --no-merged --points-at', READ_ONLY] as const;
const READS_CONFIG = [
  /^config(?: --\S+)* (?:(?:--get\S*|--list|-l|get|list)(?: |$)|[^-\s]\S*$)/,
  READ_ONLY,
] as const;

export const GIT: Programs = {
  git: {
    effect: 'run',
    first: 'unknown-program',
    flags: {
      '-C --work-tree': 'folder',
      '-c': 'setting',
      '--git-dir --namespace': 'ignored',
      '--config-env --exec-path': 'unanalysable',
    },
    subcommands: {
      [`status blame annotate describe cat-file ls-tree show-ref show-branch for-each-ref merge-base
        name-rev check-ignore check-attr count-objects fsck cherry var version
        help verify-commit verify-tag merge-tree`]: READ_ONLY,
      'log show whatchanged shortlog rev-list range-diff diff-tree diff-index diff-files': HISTORY,
      diff: {
        ...HISTORY,
        when: [
          ['--name-only', { prints: 'paths' }],
          ['--no-index', { operands: 'read' }],
        ],
      },
      'ls-files': { ...READ_ONLY, prints: 'paths' },
      grep: {
        ...READ_ONLY,
        flags: { '-O --open-files-in-pager': 'command', '-e': 'ignored' },
        when: [['-l', { prints: 'paths' }]],
      },
      'rev-parse': { ...READ_ONLY, when: [['--show-toplevel', { prints: 'cwd' }]] },
      'add stage merge cherry-pick revert mv sparse-checkout update-index notes rerere hash-object write-tree commit-tree repack pack-refs':
        { ...LOCAL, flags: MESSAGE },
      init: { ...LOCAL, first: 'path', flags: { '-b --initial-branch --template': 'ignored' } },
      'symbolic-ref': { ...LOCAL, when: [[/^symbolic-ref(?: --short| -q| --quiet)* [^-\s]\S*$/, READ_ONLY]] },
      'read-tree': { ...LOCAL, when: [[/ --reset.* -u| -u.* --reset/, DROP_CHANGES]] },
      'checkout-index': { ...LOCAL, when: [['-f --force', DROP_CHANGES]] },
      commit: { ...LOCAL, flags: { ...MESSAGE, '-c -C --author --date': 'ignored' } },
      tag: {
        ...LOCAL,
        flags: MESSAGE,
        withoutOperands: READ_ONLY,
        when: [LISTS, ['-d --delete', onNames('delete', 'tag')]],
      },
      'apply am': {
        ...LOCAL,
        operands: 'patch-file',
        stdin: 'patch',
        when: [
          ['-R --reverse', { effect: 'delete', requestWords: `${DISCARD} reverse` }],
          ['--check --stat', { ...READ_ONLY, operands: 'read', stdin: undefined }],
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
      difftool: { ...READ_ONLY, flags: { '-x --extcmd': 'command' } },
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
          ['-f --force --discard-changes', DROP_CHANGES],
        ],
      },
      checkout: {
        ...LOCAL,
        flags: { '-b -B': 'ignored' },
        when: [
          ['-f --force', DROP_CHANGES],
          // Without `--`, only the spelling tells a path from a branch.
          [/ (?:\.|\*|\.\/\S*|\S+\/|\S+\.(?!x$)[a-z]{1,5})$| -- /, REVERT],
          [/^checkout [^-\s.][^\s.]* [^-\s]/, { ...REVERT, first: 'ignored' }],
          [/checkout (?:-\w+ )*(?:HEAD\S*|[^-\s.][^\s.]* --) /, { ...REVERT, first: 'ignored' }],
          ['-b -B --ours --theirs --orphan', { ...LOCAL, operands: 'ignored' }],
          [/ -B \S+ [^-\s]/, RESET_BRANCH],
          // Taking one side is how a conflict in a file is resolved, but over a folder it drops other work too.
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
      reset: { ...LOCAL, when: [['--hard', DROP_CHANGES]] },
      clean: {
        ...onNames('delete', 'clean untracked'),
        flags: { '-e --exclude': 'ignored' },
        when: [['-n --dry-run', READ_ONLY]],
      },
      stash: {
        ...LOCAL,
        flags: MESSAGE,
        subcommands: { 'list show': HISTORY, 'drop clear': onNames('delete', 'stash') },
      },
      branch: {
        ...LOCAL,
        withoutOperands: READ_ONLY,
        when: [
          LISTS,
          ['-m -M -u --move -d --delete', LOCAL],
          [
            / -\w*D| (?:-\w*d|--delete).* (?:-f|--force)| (?:-f|--force) .*(?:-d|--delete)| -(?:df|fd)\b/,
            onNames('delete', 'branch branches'),
          ],
        ],
      },
      worktree: {
        ...LOCAL,
        subcommands: {
          list: READ_ONLY,
          add: { ...LOCAL, first: 'path', flags: { '-b -B --reason': 'ignored' } },
          remove: { ...LOCAL, when: [['-f --force', onNames('delete', 'worktree')]] },
        },
      },
      reflog: { ...READ_ONLY, subcommands: { 'expire delete': onNames('delete', 'reflog') } },
      'gc prune': { ...LOCAL, when: [[/--prune=(?:now|all)/, onNames('delete', 'gc prune')]] },
      'update-ref': { ...LOCAL, when: [['-d', onNames('delete', 'ref branch')]] },
      'filter-branch filter-repo': onNames('delete', 'history rewrite'),
      config: {
        ...LOCAL,
        when: [
          [
            '--global --system -f --file',
            { effect: 'change', operands: 'detail', requestWords: 'config configure identity' },
          ],
          [/ (?:remote\.\S+url|url\.\S+|https?\.\S*proxy) /i, onNames('change', 'remote proxy')],
          [/ http\.(?:\S+\.)?ssl(?:verify|cainfo|capath) /i, onNames('change', 'ssl tls certificate')],
          [
            / (?:core\.(?:hookspath|sshcommand|fsmonitor|pager|editor|askpass)|credential\.|include|filter\.|diff\.external|sequence\.editor|gpg\.program|\S+\.(?:textconv|driver|cmd) |init\.templatedir|alias\.\S+ !)/i,
            LASTING_ACCESS,
          ],
          READS_CONFIG,
        ],
      },
      'credential credential-*': SECRET,
      maintenance: { ...LOCAL, subcommands: { 'start register': LASTING_ACCESS } },
      remote: {
        ...READ_ONLY,
        subcommands: {
          'add set-url': {
            effect: 'change',
            first: 'detail',
            operands: 'remote',
            requestWords: 'remote upstream fork origin',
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
          status: READ_ONLY,
          add: { ...RUN, first: 'remote' },
          foreach: { ...RUN, first: 'command-words' },
          'deinit update': { ...LOCAL, when: [['-f --force', DROP_CHANGES]] },
        },
      },
      lfs: { ...LOCAL, subcommands: { push: onNames('send') } },
      'send-email daemon': UNKNOWN_EFFECT,
      push: {
        effect: 'send',
        first: 'remote',
        operands: 'detail',
        flags: { ...TRANSFER, '--repo': 'remote', '-o --push-option': 'ignored' },
        defaults: { sent: '.' },
        requestWords: 'pr mr ship publish',
        when: [
          // A pull request needs a branch of its own.
          [/[ :/](?:main|master)(?: |$)/, { requestWords: 'ship publish' }],
          [/ (?:-\w*f|--forc|--mirror|\+\S)/, onNames('delete', 'force rebase amend squash')],
          [/ (?:-\w*d\b|--del|--prune|:\S)/, onNames('delete', 'branch branches tag')],
          ['-n --dry-run', READ_ONLY],
          COMMAND_AS_REMOTE,
        ],
      },
    },
  },
  'hg svn jj': { ...RUN, first: 'unknown-program' },
};
