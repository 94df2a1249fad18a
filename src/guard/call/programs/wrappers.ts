import { type ProgramProfile, type Programs, READ_ONLY, ROUTINE, SECRET, WRAPPER } from './profile.ts';

const skipping = (flags: string): ProgramProfile => ({ ...WRAPPER, flags: { [flags]: 'ignored' } });
/** One operand, such as a duration, comes before the command. */
const AFTER_ONE: ProgramProfile = { first: 'ignored', operands: 'argv' };

export const XARGS: ProgramProfile = {
  ...WRAPPER,
  flags: {
    '-n -P -L -s -d -E -j --max-args --max-procs --delimiter --jobs': 'ignored',
    '-I -J': 'name',
    '-a --arg-file': 'read',
  },
};

/** Programs that run the command in their arguments. */
export const WRAPPERS: Programs = {
  'sudo doas pkexec': {
    ...skipping('-u -g -p -C -D -T -U --user --group'),
    isTransparentWrapper: true,
    when: [
      ['-l -v -k', { effect: 'read' }],
      ['-s -i', { stdin: 'code' }],
      ['-e', { effect: 'write', first: 'path' }],
    ],
  },
  'su runuser': { effect: 'run', flags: { '-c --command': 'command' }, stdin: 'code' },
  env: {
    ...WRAPPER,
    flags: { '-u --unset': 'ignored', '-C --chdir': 'folder', '-S --split-string': 'command-words' },
    when: [[/^(?:(?:-0|--null|\w+=\S*)(?: |$))*$/, SECRET]],
  },
  command: { ...WRAPPER, when: [['-v -V', { ...READ_ONLY, first: 'ignored' }]] },
  'builtin busybox toybox nohup setsid unbuffer chronic noglob torsocks proxychains proxychains4': WRAPPER,
  exec: skipping('-a'),
  'time gtime': { ...WRAPPER, flags: { '-f --format': 'ignored', '-o --output': 'write' } },
  'nice ionice': skipping('-n -c'),
  stdbuf: skipping('-i -o -e'),
  caffeinate: skipping('-t -w'),
  'xvfb-run': skipping('-n -s'),
  'timeout gtimeout': { ...AFTER_ONE, flags: { '-s -k --signal --kill-after': 'ignored' } },
  'taskset chrt chroot': AFTER_ONE,
  flock: { ...AFTER_ONE, flags: { '-w -E': 'ignored', '-c --command': 'command' } },
  'strace ltrace valgrind': { ...WRAPPER, flags: { '-e -p -s': 'ignored', '-o': 'write' } },
  'unshare nsenter': { ...skipping('-t --target'), effect: 'run' },
  sshpass: { ...WRAPPER, flags: { '-p': 'login', '-f': 'key' } },
  'dotenv dotenvx': { ...skipping('-e -f'), subcommands: { run: WRAPPER } },
  watch: { first: 'command-words', flags: { '-n --interval': 'ignored' } },
  trap: { first: 'command', when: [[/^- /, { first: 'ignored' }]] },
  script: { effect: 'run', flags: { '-c --command': 'command' }, first: 'write', operands: 'argv' },
  'hyperfine concurrently': {
    ...ROUTINE,
    operands: 'command',
    flags: {
      '-w -r -n -c -m --warmup --runs --names': 'ignored',
      '-p --prepare --setup --cleanup': 'command',
    },
  },
  screen: { ...skipping('-S -X -p'), effect: 'run' },
  tmux: {
    effect: 'run',
    flags: { '-t -s -n -c -x -y -L -S': 'ignored' },
    subcommands: {
      'new new-session new-window neww split-window splitw run run-shell': {
        effect: 'run',
        first: 'command-words',
      },
      'send send-keys': { effect: 'run', first: 'command' },
      'ls list-* capture-pane has-session': READ_ONLY,
    },
  },
};
