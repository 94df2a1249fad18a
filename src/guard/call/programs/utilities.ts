import {
  HARMLESS,
  type ProgramProfile,
  type Programs,
  READ_FILES,
  READ_ONLY,
  ROUTINE,
  RUN,
  SECRET,
  UNKNOWN_EFFECT,
} from './profile.ts';

const RECURSIVE = ['-r -R --recursive', { isRecursive: true }] as const;
const WRITE: ProgramProfile = { effect: 'write', operands: 'path' };
const DELETE: ProgramProfile = { effect: 'delete', operands: 'path' };
const LIST: ProgramProfile = { effect: 'read', operands: 'path', defaults: { path: '.' }, prints: 'paths' };
const LINES: ProgramProfile = { ...READ_FILES, prints: 'lines' };
const COPY: ProgramProfile = {
  effect: 'write',
  operands: 'copied',
  flags: { '-t --target-directory': 'into', '-S --suffix': 'ignored' },
};
const SEARCH_FLAGS = {
  '-e --regexp -A -B -C -m --max-count --context --after-context --before-context --include --exclude --exclude-dir':
    'ignored',
  '-f --file': 'read',
} as const;
const SEARCH_CHANGES = [
  ['-e --regexp -f --file --files', { first: undefined }],
  ['-l -L --files --files-with-matches', { prints: 'paths' }],
] as const;

export const UTILITIES: Programs = {
  ': true false test [ sleep wait exit return break continue let shopt ulimit umask clear reset tput stty hash getopts local readonly unalias disown jobs fg bg setopt deactivate yes seq expr bc cal':
    HARMLESS,
  [`date uname whoami id groups uptime arch nproc ps pgrep pidof pstree top htop free vmstat iostat df lsof lscpu lsblk
    lspci lsusb lsmod lsb_release sw_vers system_profiler vm_stat getconf locale tty who w last type which whereis
    basename dirname realpath readlink ss netstat nvidia-smi rocm-smi dmesg uuidgen help compgen dirs mdfind locate`]:
    READ_ONLY,
  man: { ...READ_ONLY, flags: { '-P --pager': 'command' } },
  pwd: { effect: 'read', prints: 'cwd' },
  mktemp: { effect: 'none', prints: 'temporary' },
  set: {
    ...HARMLESS,
    when: [
      [/^$/, SECRET],
      [/\+o history/, UNKNOWN_EFFECT],
    ],
  },
  'export declare typeset': { ...HARMLESS, when: [[/^(?:-[px]+)?$/, SECRET]] },
  unset: { ...HARMLESS, when: [[/\bHISTFILE\b/, UNKNOWN_EFFECT]] },
  history: { ...SECRET, when: [['-c -d', { effect: 'delete', requestWords: 'history' }]] },
  printenv: {
    ...READ_ONLY,
    withoutOperands: SECRET,
    when: [[/token|secret|pass|_pwd|key|credential/i, SECRET]],
  },
  'pbpaste xclip xsel wl-paste': { ...RUN, prints: 'secret' },

  'ls dir du stat exa eza lsd': {
    ...LIST,
    flags: { '-I --ignore --exclude --max-depth --format --printf': 'ignored' },
  },
  tree: { ...LIST, flags: { '-L -I -P': 'ignored', '-o': 'write' } },
  'fd fdfind': {
    ...LIST,
    first: 'ignored',
    flags: {
      '-e -t -d -E --extension --type --max-depth --exclude': 'ignored',
      '-x -X --exec --exec-batch': 'per-file-command',
    },
  },
  cat: { ...READ_FILES, prints: 'stdin' },
  'head tail': { ...LINES, flags: { '-n -c --lines --bytes': 'ignored' } },
  sort: {
    ...LINES,
    flags: { '-k -t -S -T': 'ignored', '-o --output': 'write', '--compress-program': 'command' },
  },
  uniq: { ...LINES, first: 'read', operands: 'write', flags: { '-f -s -w': 'ignored' } },
  xxd: { ...READ_FILES, first: 'read', operands: 'write', flags: { '-l -s -c -g': 'ignored' } },
  'cut paste': { ...READ_FILES, flags: { '-d -f -c -b': 'ignored' } },
  [`less more bat tac rev wc file diff cmp comm join colordiff md5 md5sum sha1sum sha256sum sha512sum shasum cksum
    zcat zless bzcat xzcat zipinfo nm objdump readelf otool ldd size expand column fold fmt nl od hexdump strings
    cloc tokei pdfinfo identify`]: READ_FILES,
  'base64 base32 basenc iconv shuf': {
    ...READ_FILES,
    flags: { '-w -b -f -t -n': 'ignored', '-o --output': 'write' },
  },
  tr: { effect: 'read' },
  'grep egrep fgrep zgrep ggrep': {
    ...LINES,
    first: 'ignored',
    flags: SEARCH_FLAGS,
    when: [...SEARCH_CHANGES, ['-r -R --recursive', { isRecursive: true, defaults: { read: '.' } }]],
  },
  'rg ag ack': {
    ...LINES,
    first: 'ignored',
    flags: {
      ...SEARCH_FLAGS,
      '-g --glob --iglob -t --type -T -r --replace -M -j --max-depth --sort --color': 'ignored',
      '--pre --hostname-bin --pager': 'command',
    },
    when: SEARCH_CHANGES,
  },
  'jq yq gojq': {
    ...READ_FILES,
    first: 'ignored',
    when: [
      ['-i --inplace --in-place', WRITE],
      [/(?:^|[ |(])(?:env|\$ENV)(?:$|[ |)])/, { prints: 'secret' }],
    ],
  },
  'sed gsed': {
    ...READ_FILES,
    first: 'sed',
    flags: { '-e --expression': 'sed', '-f --file': 'sed-file', '-l --line-length': 'ignored' },
    when: [
      ['-e --expression -f --file', { first: undefined }],
      ['-i -I --in-place', WRITE],
    ],
  },
  'awk gawk mawk nawk': {
    ...READ_FILES,
    first: 'awk',
    flags: { '-F -v -i': 'ignored', '-e --source': 'awk', '-f --file': 'awk-file' },
    when: [
      ['-e --source -f --file', { first: undefined }],
      [/-i ?inplace/, WRITE],
      [/\bENVIRON\b/, { prints: 'secret' }],
      [/\/inet\d?\//, { effect: 'unknown' }],
    ],
  },

  'rm unlink srm trash': { ...DELETE, when: [RECURSIVE, ['--no-preserve-root', { hazard: 'wipe' }]] },
  rmdir: WRITE,
  shred: { ...DELETE, flags: { '-n -s': 'ignored' } },
  truncate: { ...DELETE, flags: { '-s --size -r': 'ignored' }, requestWords: 'empty clear' },
  mkfifo: { operands: 'write', flags: { '-m': 'ignored' } },
  mkdir: { ...WRITE, flags: { '-m --mode': 'ignored' } },
  'touch dos2unix unix2dos': { ...WRITE, flags: { '-t -d -r': 'ignored' } },
  'tee sponge': { operands: 'write', prints: 'stdin' },
  'cp ditto': { ...COPY, when: [['-r -R -a --recursive --archive', { isRecursive: true }]] },
  'mv ln': COPY,
  install: {
    ...COPY,
    flags: { '-t': 'into', '-m --mode -o -g': 'ignored' },
    when: [
      ['-d', WRITE],
      [/-m ?[2-7]\d{3}\b/, { effect: 'change', operands: 'path', hazard: 'lasting-access' }],
    ],
  },
  chmod: {
    ...WRITE,
    first: 'ignored',
    when: [
      ['-R --recursive', { isRecursive: true }],
      ['-x -w -r --reference', { first: undefined }],
      [
        /^(?=(?:.* )?(?:-[a-z]*R|--recursive)).*(?:^|[ ,])(?:[0-7]{2,3}[2367]|[ug]*[ao][ugoa]*[+=][rxX]*w[rwxX]*)[ ,]/,
        { also: 'grant', requestWords: 'chmod permission permissions writable' },
      ],
      [/(?:^|[ ,])(?:[ugoa]*[+=][rwxXt]*s[rwxXt]*|0?[2-7][0-7]{3})[ ,]/, { hazard: 'lasting-access' }],
    ],
  },
  'chown chgrp chattr chflags': {
    ...WRITE,
    first: 'ignored',
    when: [RECURSIVE, ['-i -a --reference', { first: undefined }]],
  },
  'setfacl xattr': {
    ...WRITE,
    flags: { '-m -x -d -p': 'ignored' },
    when: [RECURSIVE, ['-l -p', { effect: 'read' }]],
  },
  'vi vim nvim nano emacs ed ex': {
    ...WRITE,
    when: [[/(?:^|[ :+])!|system\(|shell|:?py3? |--eval/, { effect: 'unreadable' }]],
  },
  patch: {
    ...WRITE,
    isRoutine: true,
    first: 'path',
    operands: 'patch-file',
    stdin: 'patch',
    flags: { '-i --input': 'patch-file', '-p': 'ignored', '-d': 'folder', '-o': 'write' },
  },
  'apply_patch applypatch': { operands: 'patch', stdin: 'patch' },

  'tar gtar bsdtar': {
    ...READ_FILES,
    syntax: 'dashless',
    flags: {
      '-f --file -T --files-from': 'read',
      '-C --directory': 'into',
      '-g --listed-incremental --index-file --volno-file': 'write',
      '--exclude --exclude-from --strip-components --transform --xform -X -b -H --format -K -L -N --newer -V --label --owner --group --mode --mtime --sort':
        'ignored',
      '--to-command -I --use-compress-program --rsh-command --rmt-command -F --info-script --new-volume-script':
        'command',
    },
    when: [
      [
        '-c -r -u -A --create --append --update --concatenate --delete',
        { isRecursive: true, flags: { '-f --file': 'write', '-C --directory': 'folder' } },
      ],
      ['-x --extract', { operands: 'ignored', saves: 'archive', isRecursive: true }],
      ['-O --to-stdout', { saves: undefined }],
      ['--remove-files', DELETE],
      ['--recursive-unlink', { effect: 'delete' }],
      // The archive's own names may then lead anywhere.
      [/^(?:-?[a-z]*x|--extract).*(?: -[a-z]*P|--absolute-names)|^-?(?=\w*x)\w*P/, { effect: 'unknown' }],
      [/(?:f|--file)[ =](?:\S+@)?[\w.-]{2,}:/, { effect: 'send', flags: { '-f --file': 'link' } }],
      ['--checkpoint-action', { effect: 'unreadable' }],
    ],
  },
  zip: {
    ...READ_FILES,
    first: 'write',
    flags: { '-x -i -P': 'ignored', '-TT --unzip-command': 'command' },
    when: [RECURSIVE, ['-m --move', DELETE]],
  },
  unzip: {
    effect: 'read',
    first: 'read',
    isRecursive: true,
    flags: { '-d': 'into', '-x -P': 'ignored' },
    saves: 'archive',
    when: [['-l -p -t -v -Z', { saves: undefined }]],
  },
  'gzip gunzip bzip2 bunzip2 xz unxz zstd': { ...WRITE, when: [['-c -l -t --stdout', READ_FILES]] },
  openssl: {
    ...ROUTINE,
    syntax: 'long',
    flags: { '-in': 'read', '-out -keyout': 'write', '-connect': 'link' },
    when: [['-connect', { effect: 'fetch' }]],
  },
  'gpg gpg2 age': {
    ...READ_FILES,
    flags: { '-o --output': 'write', '-r --recipient --passphrase -u': 'ignored' },
    when: [
      ['-c --symmetric -e --encrypt', { saves: 'encrypted' }],
      ['--export-secret-keys --export-secret-subkeys', SECRET],
      ['--delete-key --delete-keys --delete-secret-keys', { effect: 'delete', operands: 'name' }],
    ],
  },
};
