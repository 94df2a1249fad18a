import {
  type ProgramProfile,
  type Programs,
  READ_FILES,
  READ_ONLY,
  ROUTINE,
  RUN,
  type ScriptLanguage,
  WRAPPER,
} from './profile.ts';

/** Runs a script, the code in one of `codeFlags`, or else its input. */
function interpreter(
  language: ScriptLanguage,
  codeFlags: string,
  otherFlags: ProgramProfile['flags'],
  more: ProgramProfile['when'] = [],
): ProgramProfile {
  return {
    language,
    first: 'script',
    flags: { [codeFlags]: 'code', ...otherFlags },
    withoutOperands: { ...RUN, stdin: 'code' },
    when: [[codeFlags, { ...RUN, first: undefined, operands: 'read', stdin: undefined }], ...more],
  };
}

const CHECK: ProgramProfile = { ...READ_FILES, first: 'read' };
const IN_PLACE = ['-i', { effect: 'write', operands: 'path' }] as const;

const NODE_FLAGS = {
  '--env-file --input-type --tsconfig -P --project': 'ignored',
  '-r --require --import --loader --experimental-loader': 'preload',
} as const;

export const JAVASCRIPT = interpreter('javascript', '-e --eval -p --print', NODE_FLAGS, [
  ['-c --check', CHECK],
  ['--test', { ...ROUTINE, stdin: undefined }],
  ['--run', { ...ROUTINE, first: 'package-script' }],
]);

export const INTERPRETERS: Programs = {
  'sh bash zsh dash ash ksh fish csh tcsh': {
    language: 'shell',
    first: 'script',
    flags: { '-o -O --rcfile --init-file': 'ignored' },
    withoutOperands: { stdin: 'code' },
    when: [
      ['-s', { first: undefined, stdin: 'code' }],
      ['-c', { first: 'inline', stdin: undefined }],
      ['-n', CHECK],
    ],
  },
  'python py pypy ipython': interpreter('python', '-c', { '-W -X': 'ignored', '-m': 'module' }),
  'node nodejs': JAVASCRIPT,
  perl: interpreter('other', '-e -E', { '-I -M -m -F': 'ignored' }, [IN_PLACE, ['-c', CHECK]]),
  ruby: interpreter('other', '-e', { '-I -r -C': 'ignored' }, [IN_PLACE, ['-c', CHECK]]),
  php: interpreter('other', '-r', { '-d -c -S -t': 'ignored' }, [
    ['-l', CHECK],
    [/^(?:\S*\/)?(?:artisan|console|vendor\/bin\/\S+|composer)\b/, WRAPPER],
  ]),
  'lua luajit rscript julia elixir groovy': interpreter('other', '-e', { '--project': 'ignored' }),
  java: {
    ...RUN,
    syntax: 'long',
    first: 'unknown-program',
    flags: { '-jar': 'script', '-cp -classpath --class-path': 'ignored' },
  },
  osascript: { effect: 'unknown', requestWords: 'applescript' },
  expect: { effect: 'unreadable' },

  // Modules of Python's standard library, for `python -m`.
  'json.tool': READ_FILES,
  'venv virtualenv': {
    effect: 'write',
    operands: 'path',
    isRoutine: true,
    flags: { '-p --python --prompt': 'ignored' },
  },
  'unittest py_compile compileall doctest ensurepip build pydoc': ROUTINE,
  timeit: { ...RUN, language: 'python', operands: 'code', flags: { '-s': 'code', '-n -r': 'ignored' } },
  'pdb cprofile': { language: 'python', first: 'script', flags: { '-m': 'module', '-o -s -c': 'ignored' } },
  'site sysconfig platform': READ_ONLY,
  'http.server simplehttpserver': { ...RUN, flags: { '-d --directory': 'path' } },
};
