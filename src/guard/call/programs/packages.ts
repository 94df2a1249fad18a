import { JAVASCRIPT } from './interpreters.ts';
import {
  onNames,
  type ProgramProfile,
  type Programs,
  READ_ONLY,
  REMOTE_CODE,
  ROUTINE,
  RUN,
  SECRET,
  SETUP,
  UNKNOWN_EFFECT,
} from './profile.ts';

/** With no package it installs what the project declares. Naming one makes it an `install`. */
const ADD: ProgramProfile = {
  ...ROUTINE,
  operands: 'package',
  when: [['--dry-run', { ...READ_ONLY, operands: 'ignored' }]],
};
const PUBLISH: ProgramProfile = {
  effect: 'send',
  defaults: { sent: '.' },
  requestWords: 'publish release ship',
  when: [['--dry-run', READ_ONLY]],
};
const RUNS: ProgramProfile = { ...ROUTINE, first: 'argv' };
const SIGN_IN: ProgramProfile = { effect: 'sign-in' };
const QUERIES =
  'list ls ll show view info search outdated why explain tree audit check freeze doctor help version licenses';
const SCRIPT: ProgramProfile = { ...ROUTINE, first: 'package-script' };
const TOOL: ProgramProfile = {
  first: 'tool',
  isTransparentWrapper: true,
  flags: {
    '-p --package --from --with --spec': 'package',
    '-c --call': 'command',
    '--registry --index-url': 'link',
    '--python': 'ignored',
  },
  when: [
    ['-p --package --from --with --spec --registry --index-url', { effect: 'install' }],
    ['--no-install --no', { first: 'argv' }],
  ],
};
const CONFIG: ProgramProfile = {
  ...READ_ONLY,
  subcommands: { 'set delete unset edit': onNames('change', 'config configure registry') },
};
const NODE_INSTALL: ProgramProfile = { ...ADD, runsScript: 'install' };

/** These fetch a package if they are given one that the project lacks, but are mostly given one that it has. */
const UPDATE: ProgramProfile = { ...ROUTINE, when: [[/@npm:|:\/\/|github:/, { operands: 'package' }]] };

const NODE: ProgramProfile = {
  ...SCRIPT,
  flags: {
    '--prefix -C --dir --cwd': 'folder',
    '--registry': 'link',
    '--pack-destination': 'write',
    '--script-shell': 'command',
    [`--workspace --filter -F --tag --loglevel --omit --include --cache --reporter --install-strategy --before --cpu --os
      --libc --userconfig --store-dir --cache-folder --network-timeout --network-concurrency`]: 'ignored',
  },
  subcommands: {
    'list ls ll view v info search outdated why explain audit help licenses root bin prefix whoami ping fund query':
      READ_ONLY,
    [`install i in ins inst insta instal isnt isnta isntal isntall add install-test it ci ic clean-install install-clean
      install-ci-test cit`]: NODE_INSTALL,
    'update u up upgrade udpate': UPDATE,
    'dedupe prune rebuild uninstall remove rm un link unlink pack version cache store approve-builds':
      ROUTINE,
    pkg: { ...ROUTINE, subcommands: { set: { ...ROUTINE, operands: 'manifest-field' } } },
    'run run-script rum urn': SCRIPT,
    'test t tst': { ...ROUTINE, runsScript: 'test' },
    start: { ...ROUTINE, runsScript: 'start' },
    'dlx x': TOOL,
    exec: { ...RUNS, flags: { '-c --shell-mode': 'command-words' } },
    explore: { ...RUN, first: 'ignored', operands: 'command-words' },
    'init innit create': { ...ROUTINE, first: 'package' },
    global: { ...RUN, subcommands: { add: ADD } },
    'config c': CONFIG,
    set: onNames('change'),
    publish: PUBLISH,
    unpublish: onNames('delete'),
    'deprecate dist-tag': { ...onNames('change'), subcommands: { ls: READ_ONLY } },
    'owner author access team org token trust': {
      ...onNames('grant'),
      subcommands: { 'ls list': READ_ONLY },
    },
    'login adduser logout': SIGN_IN,
  },
};

const PIP: ProgramProfile = {
  ...RUN,
  flags: {
    '-r --requirement -c --constraint --python --python-version --platform --only-binary --no-binary --timeout --cache-dir --upgrade-strategy --progress-bar --group --extra -C --config-settings --global-option --retries --root-user-action --trusted-host --cert --exists-action --use-feature --use-deprecated --implementation --abi':
      'ignored',
    '-e --editable': 'package',
    '-i --index-url --extra-index-url --index --default-index --proxy': 'link',
    '-f --find-links': 'remote',
    '-t --target -d --dest --root --prefix --src --log --report': 'write',
  },
  subcommands: {
    [`${QUERIES} index inspect debug`]: READ_ONLY,
    'install download wheel': {
      ...ADD,
      when: [
        ...(ADD.when ?? []),
        [/(?:-r|--requirement)[ =]?\w+:\/\//, { flags: { '-r --requirement': 'package' } }],
      ],
    },
    'uninstall compile sync cache': ROUTINE,
    config: CONFIG,
  },
};

export const PACKAGE_MANAGERS: Programs = {
  npm: {
    ...NODE,
    flags: { ...NODE.flags, '-w': 'ignored' },
    subcommands: { ...NODE.subcommands, exec: TOOL },
  },
  pnpm: { ...NODE, withoutOperands: { runsScript: 'install' } },
  yarn: {
    ...NODE,
    withoutOperands: { runsScript: 'install' },
    subcommands: {
      ...NODE.subcommands,
      // A workspace's name, or `foreach`, comes before the subcommand.
      'workspace workspaces': { ...ROUTINE, first: 'ignored', operands: 'subcommand' },
      npm: {
        ...UNKNOWN_EFFECT,
        subcommands: { 'info audit whoami': READ_ONLY, publish: PUBLISH, login: SIGN_IN },
      },
      plugin: { ...ROUTINE, subcommands: { import: ADD } },
    },
  },
  bun: {
    ...NODE,
    language: 'javascript',
    flags: { ...NODE.flags, '-e --eval --print': 'code' },
    when: [[/^\S+\.[cm]?[jt]sx?(?: |$)/, { first: 'script' }]],
    subcommands: {
      ...NODE.subcommands,
      a: NODE_INSTALL,
      run: {
        ...SCRIPT,
        when: [[/^run \S+\.[cm]?[jt]sx?(?: |$)/, { first: 'script', language: 'javascript' }]],
      },
    },
  },
  deno: {
    ...ROUTINE,
    subcommands: {
      run: {
        ...JAVASCRIPT,
        when: [[/ (?:https?|npm|jsr):/, { ...REMOTE_CODE, first: 'ignored' }]],
      },
      eval: { ...RUN, first: 'code', language: 'javascript' },
      task: SCRIPT,
      'add install': ADD,
      publish: PUBLISH,
    },
  },
  'npx bunx pnpx uvx': TOOL,
  pip: PIP,
  pipx: { ...RUN, subcommands: { run: TOOL, 'install inject': ADD, list: READ_ONLY } },
  'uv poetry pipenv pdm hatch rye pixi': {
    ...ROUTINE,
    flags: {
      ...PIP.flags,
      '--directory': 'folder',
      '-d': undefined,
      '-p -G -E --project --package --env-file --with-requirements --optional': 'ignored',
    },
    subcommands: {
      [QUERIES]: READ_ONLY,
      pip: PIP,
      'add install': { ...ADD, flags: { '--with --without --only --extras': 'ignored' } },
      run: {
        ...RUNS,
        flags: { '--with --with-editable': 'package', '-m': 'module' },
        when: [
          [/^run (?:-\S+ )*\S+\.py(?: |$)/, { first: 'script', language: 'python' }],
          [/^run (?:-\S+ )*https?:/, { ...REMOTE_CODE, first: 'ignored' }],
        ],
      },
      tool: { ...ROUTINE, subcommands: { run: TOOL, install: ADD } },
      self: { ...ROUTINE, subcommands: { add: ADD } },
      source: { ...ROUTINE, subcommands: { add: onNames('change', 'source index registry') } },
      publish: PUBLISH,
    },
  },
  twine: { ...READ_ONLY, subcommands: { upload: { ...PUBLISH, flags: { '--repository-url': 'link' } } } },
  'conda mamba micromamba': {
    ...ROUTINE,
    flags: { '-n --name -p --prefix -f --file': 'ignored', '-c --channel': 'remote' },
    subcommands: {
      [QUERIES]: READ_ONLY,
      'install create': ADD,
      run: RUNS,
      'shell shell.bash shell.zsh': SETUP,
      env: { ...ROUTINE, subcommands: { remove: onNames('delete', 'environment env') } },
    },
  },
  cargo: {
    ...ROUTINE,
    flags: {
      '-p --package -F --features --path --version --manifest-path --target --bin --rename': 'ignored',
      '--git --index': 'link',
      '--target-dir --root': 'write',
    },
    subcommands: {
      'search tree metadata info': READ_ONLY,
      'add install binstall': ADD,
      run: { ...ROUTINE, first: 'unknown-program' },
      publish: PUBLISH,
      yank: onNames('delete'),
      owner: onNames('grant'),
      login: SIGN_IN,
    },
  },
  go: {
    ...ROUTINE,
    syntax: 'long',
    flags: {
      '-C': 'folder',
      '-o -coverprofile': 'write',
      '-exec -toolexec -vettool': 'command',
      '-tags -ldflags -run': 'ignored',
    },
    subcommands: {
      'list doc version': READ_ONLY,
      env: { ...READ_ONLY, when: [['-w', onNames('change')]] },
      'get install': ADD,
      run: {
        ...ROUTINE,
        first: 'unknown-program',
        when: [[/^run (?:-\S+ (?:[\w,]+ )?)*[\w-]+(?:\.[\w-]+)+\/\S+@/, { first: 'go-module' }]],
      },
      'mod work': {
        ...ROUTINE,
        subcommands: {
          edit: { ...ROUTINE, flags: { '-replace --replace -require --require': 'go-module' } },
        },
      },
    },
  },
  gem: {
    ...RUN,
    flags: { '-v --version': 'ignored', '-s --source': 'link' },
    subcommands: {
      [QUERIES]: READ_ONLY,
      'install i': ADD,
      exec: TOOL,
      push: PUBLISH,
      yank: onNames('delete'),
      owner: onNames('grant'),
    },
  },
  'bundle bundler': {
    ...ROUTINE,
    subcommands: {
      [QUERIES]: READ_ONLY,
      add: { ...ADD, flags: { '-v --version -g --group': 'ignored' } },
      exec: RUNS,
    },
  },
  composer: {
    ...ROUTINE,
    operands: 'task',
    subcommands: {
      [QUERIES]: READ_ONLY,
      'require req r create-project': ADD,
      remove: ROUTINE,
      exec: RUNS,
      global: { ...RUN, subcommands: { require: ADD } },
    },
  },
  dotnet: {
    ...ROUTINE,
    flags: { '-v --version': 'ignored', '-s --source': 'remote' },
    subcommands: {
      add: { ...ROUTINE, syntax: 'groups', subcommands: { package: ADD } },
      package: { ...ROUTINE, subcommands: { add: ADD } },
      'tool new': { ...ROUTINE, subcommands: { 'install update': ADD } },
      nuget: { ...RUN, subcommands: { push: PUBLISH, delete: onNames('delete') } },
      ef: {
        ...ROUTINE,
        when: [[/database (?:drop|update 0\b)/, { effect: 'delete', requestWords: 'database db schema' }]],
      },
    },
  },
  'flutter dart': {
    ...ROUTINE,
    subcommands: { pub: { ...ROUTINE, subcommands: { add: ADD, publish: PUBLISH } } },
  },
  pod: { ...ROUTINE, subcommands: { trunk: PUBLISH } },
  'apt apt-get apt-cache dnf yum zypper apk brew port snap flatpak winget choco scoop': {
    ...UNKNOWN_EFFECT,
    flags: { '-o -t --virtual': 'ignored' },
    subcommands: {
      [`${QUERIES} policy madison depends deps provides leaves config --prefix --cellar`]: READ_ONLY,
      shellenv: SETUP,
      'update clean cleanup bundle link unlink': RUN,
      'install add reinstall upgrade tap': { effect: 'install', operands: 'package' },
      'remove purge uninstall del erase autoremove': onNames('delete', 'uninstall'),
      services: { ...READ_ONLY, subcommands: { 'start restart run stop': RUN } },
    },
  },
  'dpkg rpm pacman': {
    ...READ_ONLY,
    when: [
      [/^(?:-[iUS](?![si])|--install)/, { effect: 'install', operands: 'name' }],
      [/^(?:-[rPeR]|--remove|--purge)/, onNames('delete', 'uninstall')],
    ],
  },
  'nvm fnm pyenv rbenv rustup asdf volta corepack sdk opam direnv': {
    ...ROUTINE,
    subcommands: { 'init env hook export': SETUP, exec: RUNS },
  },
  'ssh-agent': SETUP,
  'huggingface-cli hf': {
    ...RUN,
    subcommands: {
      'whoami env scan-cache': READ_ONLY,
      download: { effect: 'install', first: 'package' },
      upload: { effect: 'send', first: 'name', operands: 'read' },
      login: SIGN_IN,
      token: SECRET,
      'repo repo-files': UNKNOWN_EFFECT,
    },
  },
};
