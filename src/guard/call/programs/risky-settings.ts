/**
 * Environment variables and git settings that make a program run other code or connect elsewhere. The value is a
 * `command`, a `file` of code, `options` that may name such a file, `folders` that are searched for code, a `link`, or something that the guard cannot interpret (`unknown`).
 */
export const RISKY_SETTINGS: readonly (readonly [
  RegExp,
  'command' | 'file' | 'options' | 'folders' | 'link' | 'unknown',
])[] = [
  [
    /^(?:(?:GIT_|GH_|MAN|SYSTEMD_|AWS_|PSQL_)?PAGER|(?:GIT_|GIT_SEQUENCE_|GH_|KUBE_)?EDITOR|VISUAL|BROWSER|LESS(?:OPEN|CLOSE)|PROMPT_COMMAND|GIT_(?:SSH|SSH_COMMAND|EXTERNAL_DIFF|PROXY_COMMAND)|(?:GIT|SSH|SUDO)_ASKPASS|RSYNC_RSH)$/,
    'command',
  ],
  [
    /^(?:core\.(?:sshCommand|pager|editor|fsmonitor|askPass|gitProxy)|(?:alias|pager)\..+|sequence\.editor|diff\.external|gpg\.program|credential\.(?:.+\.)?helper|.+\.(?:textconv|cmd|smudge|clean|driver|uploadpack|receivepack)|(?:Proxy|Local)Command)$/i,
    'command',
  ],
  [
    /^(?:LD_PRELOAD|LD_AUDIT|DYLD_INSERT_LIBRARIES|BASH_ENV|PYTHONSTARTUP|GIT_EXEC_PATH|core\.hooksPath)$/i,
    'file',
  ],
  [/^(?:NODE_OPTIONS|RUBYOPT|JAVA_TOOL_OPTIONS)$/, 'options'],
  [
    /^(?:(?:PYTHON|NODE_|CLASS|GEM_|(?:DY)?LD_LIBRARY_|DYLD_FRAMEWORK_)?PATH|PYTHONHOME|PERL5?LIB|RUBYLIB)$/,
    'folders',
  ],
  [
    /^(?:(?:https?|all|ftp)_proxy|(?:PIP|UV)_(?:EXTRA_|DEFAULT_)?INDEX(?:_URL)?|PIP_FIND_LINKS|(?:npm_config|YARN)_registry|GOPROXY|(?:GH|DOCKER)_HOST|https?\.proxy|remote\..+\.(?:push)?url|ProxyJump)$/i,
    'link',
  ],
  [
    /^(?:GIT_CONFIG_(?:KEY_\d+|PARAMETERS)|PERL5OPT|DOCKER_CONTEXT|HIST(?:FILE|SIZE|FILESIZE|CONTROL|IGNORE)|url\..+insteadOf|include\.path)$/i,
    'unknown',
  ],
];
