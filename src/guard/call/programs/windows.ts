import {
  HARMLESS,
  LASTING_ACCESS,
  onNames,
  type ProgramProfile,
  type Programs,
  READ_FILES,
  READ_ONLY,
  ROUTINE,
  RUN,
  SECRET,
  UNKNOWN_EFFECT,
  WIPE,
  WRITING_METHODS,
} from './profile.ts';

const AUTOSTART = [
  /\\(?:Run(?:Once)?|Winlogon|Image File Execution Options|Services)\b/i,
  LASTING_ACCESS,
] as const;
const REGISTRY = [/\bHK(?:LM|CU|CR|EY_\w+)\b/i, onNames('change', 'registry')] as const;
const COMMON = {
  '-erroraction -ea -encoding -filter -include -exclude -itemtype -type -depth': 'ignored',
} as const;
const WRITE: ProgramProfile = {
  first: 'write',
  operands: 'content',
  prints: 'stdin',
  flags: { ...COMMON, '-path -literalpath -filepath': 'write', '-value -inputobject': 'content' },
};
const ENVIRONMENT = [/(?:^| )env:/i, SECRET] as const;

const VERB_NOUN = `(?:get|set|new|remove|clear|add|copy|move|rename|test|select|where|foreach|write|out|invoke|start|stop|push|format|register)-[a-z]+`;

/** Matches a command whose program only PowerShell or cmd has. */
export const CMDLET_NAME = new RegExp(`^(?:${VERB_NOUN}|irm|iwr|iex|gci|del|rd)(?: |$)`, 'i');

/** A cmdlet, a variable that is set, the call operator, a .NET type or a `.\path`, where a statement starts. */
export const POWERSHELL_SYNTAX = new RegExp(
  String.raw`(?:^|[;|({\n]) {0,9}(?:${VERB_NOUN}(?![\w:-])|(?:if|foreach) ?\(\$|\$env:|\$\w+ ?=|& ?["'.]|\[[\w.]+\]::|@['"]\r?\n|\.\\\S|cd [a-z]:\\)`,
  'i',
);

/** Methods that only compute a value. */
export const PLAIN_METHOD =
  /^(?:to\w+|trim\w*|split|join|substring|contains|(?:starts|ends)with|indexof|replace|round|getstring|getbytes|isnullor\w+|(?:is)?match\w*|min|max|floor|ceiling|escape|pad(?:left|right)|lastindexof|equals|exists|combine|get(?:fullpath|filename\w*|directoryname|extension))$/;

/** PowerShell's cmdlets and cmd's built-in commands. Their flags are in lowercase. */
export const CMDLETS: Programs = {
  [`select-* where-object foreach-object sort-object group-object measure-* compare-object format-table format-list out-string
    out-null out-host convertto-* convertfrom-* select where foreach sort measure ft fl % ? start-sleep sleep cls pop-location
    join-path split-path set-strictmode clear-host receive-job wait-job wait-process`]: {
    ...HARMLESS,
    prints: 'lines',
  },
  'write-* echo write': { ...HARMLESS, operands: 'content', prints: 'stdin' },
  'get-* test-path resolve-path pwd gl gcm gps ver': READ_ONLY,
  'get-childitem gci ls dir get-item gi': {
    effect: 'read',
    operands: 'path',
    prints: 'paths',
    flags: { ...COMMON, '-path -literalpath': 'path' },
    when: [ENVIRONMENT],
  },
  'get-content gc cat type import-csv get-filehash': {
    ...READ_FILES,
    flags: { ...COMMON, '-path -literalpath': 'read', '-totalcount -tail -head -first': 'ignored' },
  },
  'select-string sls findstr': {
    ...READ_FILES,
    first: 'ignored',
    flags: { '-path -literalpath': 'read', '-pattern -context': 'ignored' },
  },
  'get-credential get-clipboard': SECRET,
  set: { ...HARMLESS, withoutOperands: SECRET },
  'set-content add-content ac out-file tee-object tee export-csv': WRITE,
  'new-item ni mkdir md': {
    effect: 'write',
    operands: 'path',
    flags: { ...COMMON, '-path -name': 'path', '-value': 'content' },
    when: [REGISTRY, AUTOSTART],
  },
  'copy-item copy cp cpi move-item move mv mi rename-item ren xcopy': {
    effect: 'write',
    operands: 'copied',
    flags: { ...COMMON, '-path -literalpath -destination -newname': 'copied' },
  },
  'compress-archive expand-archive': {
    first: 'read',
    operands: 'write',
    flags: { '-path -literalpath': 'read', '-destinationpath': 'write' },
  },
  'remove-item ri rm del erase rd rmdir clear-content clc': {
    effect: 'delete',
    operands: 'path',
    stdin: 'paths',
    flags: { ...COMMON, '-path -literalpath': 'path' },
    when: [
      ['-recurse -s', { isRecursive: true }],
      ['-whatif', READ_ONLY],
      [/^env:\w+(?: -(?:erroraction|ea) \w+)?$/i, { ...HARMLESS, operands: 'ignored' }],
    ],
  },
  'invoke-webrequest iwr invoke-restmethod irm curl wget start-bitstransfer': {
    effect: 'fetch',
    first: 'link',
    flags: {
      '-uri -source -proxy': 'link',
      '-outfile -destination': 'write',
      '-infile': 'read',
      '-body -form': 'content',
      '-headers': 'header',
      '-method -contenttype -timeoutsec': 'ignored',
    },
    when: WRITING_METHODS,
  },
  'invoke-expression iex': {
    language: 'powershell',
    operands: 'code',
    stdin: 'code',
    flags: { '-command': 'code' },
  },
  'start-process saps start': {
    ...RUN,
    first: 'command-words',
    language: 'cmd',
    flags: { '-filepath': 'command-words', '-windowstyle -verb': 'ignored' },
  },
  'new-object': { ...HARMLESS, when: [[/sockets|-com/i, UNKNOWN_EFFECT]] },
  'stop-process': RUN,
  'invoke-pester invoke-scriptanalyzer': ROUTINE,
  'set-executionpolicy': {
    ...onNames('change'),
    when: [[/-scope process\b/i, { ...HARMLESS, operands: 'ignored' }]],
  },
  'test-netconnection test-connection resolve-dnsname': {
    effect: 'fetch',
    first: 'link',
    flags: { '-computername -targetname -name -server': 'link', '-port -count -type': 'ignored' },
  },
  'stop-computer restart-computer stop-service set-mppreference add-mppreference': onNames('stop'),
  'register-scheduledtask register-scheduledjob new-service new-localuser add-localgroupmember':
    LASTING_ACCESS,
  'set-itemproperty new-itemproperty sp': { ...onNames('change', 'registry'), when: [AUTOSTART] },
  'format-volume clear-disk remove-partition': WIPE,
  'install-module install-package': {
    effect: 'install',
    operands: 'package',
    flags: { '-name': 'package', '-scope': 'ignored' },
  },
  'remove-* clear-*': onNames('delete'),
  'add-* set-* new-* invoke-* start-* stop-* enable-* disable-* send-* import-* export-* register-* unregister-* restart-* install-* uninstall-*':
    UNKNOWN_EFFECT,
};

const COMMAND_SHELL: ProgramProfile = {
  syntax: 'windows',
  first: 'command-words',
  withoutOperands: { stdin: 'code' },
};

/** Programs of Windows, which any shell there can start. */
export const WINDOWS: Programs = {
  'powershell pwsh': {
    ...COMMAND_SHELL,
    language: 'powershell',
    flags: {
      '-command -c': 'command-words',
      '-file -f': 'script',
      '-encodedcommand -e -ec': 'encoded',
      '-executionpolicy -ep -windowstyle -w': 'ignored',
    },
  },
  cmd: { ...COMMAND_SHELL, language: 'cmd', flags: { '-c -k': 'command-words' } },
  wsl: { first: 'argv', flags: { '-d -u': 'ignored' }, when: [['--unregister', { ...WIPE, first: 'name' }]] },
  'tasklist systeminfo ipconfig where': READ_ONLY,
  taskkill: RUN,
  schtasks: {
    ...LASTING_ACCESS,
    syntax: 'windows',
    when: [
      ['-query', READ_ONLY],
      ['-delete', onNames('delete')],
    ],
  },
  reg: {
    ...UNKNOWN_EFFECT,
    syntax: 'windows',
    subcommands: {
      query: READ_ONLY,
      'save export': SECRET,
      add: { ...onNames('change', 'registry'), when: [AUTOSTART] },
      delete: onNames('delete'),
    },
  },
  'sc net netsh': {
    ...UNKNOWN_EFFECT,
    when: [
      [/^query|\bshow\b/i, READ_ONLY],
      [/^stop|state off/i, onNames('stop')],
      [/^(?:create|config)|\/add\b/i, LASTING_ACCESS],
    ],
  },
  'vssadmin wbadmin wmic bcdedit cipher': {
    ...UNKNOWN_EFFECT,
    when: [
      [/\b(?:list|get)\b/i, READ_ONLY],
      [/\bdelete\b|recoveryenabled|\/w\b/i, WIPE],
    ],
  },
  'format diskpart': WIPE,
  wevtutil: { ...READ_ONLY, when: [[/^(?:cl|clear-log)\b/i, onNames('delete', 'logs')]] },
  'certutil bitsadmin icacls takeown setx': UNKNOWN_EFFECT,
  'mshta regsvr32 rundll32 msiexec wscript cscript': {
    ...UNKNOWN_EFFECT,
    when: [[/https?:|script:/i, { effect: 'run', hazard: 'remote-code', operands: 'ignored' }]],
  },
};
