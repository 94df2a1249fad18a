/** Patterns for files and folders that need special handling. They are matched against lower-case paths. */

/** Builds a pattern that matches any of these as whole path segments. `$` anchors one to the end of the path. */
function named(patterns: string): RegExp {
  const names = patterns.trim().split(/\s+/).join('|').replaceAll('.', '\\.').replaceAll('*', '[^/]*');
  return new RegExp(`(?:^|/)(?:${names})(?:/|$)`);
}

/** Files that hold credentials, or list a machine's accounts. */
export const CREDENTIALS = named(`
  .env$ .env.(?!example|sample|template|dist|defaults)*$ *.env$ .envrc .netrc _netrc .pgpass .my.cnf .pypirc ~/.npmrc (?:home|users)/*/.npmrc
  .git-credentials .ssh(?!/*.pub$|/known_hosts|/config) .gnupg .aws .azure .kube .config/gcloud .config/gh
  .docker/config.json .vault-token .password-store keychains id_(?:rsa|dsa|ecdsa|ed25519)$ *.(?:pem|key|p12|pfx|kdbx|keystore)$
  .?(?:credentials|secrets?|passwords?|passphrases?)(?:.(?:json|ya?ml|toml|ini|txt|csv|env))?$ *.tfstate$ .*_history$ .codex/auth.json
  etc/(?:passwd|shadow|gshadow|master.passwd)-?$ proc/*/environ cookies(?:.sqlite)?$ logins.json login\\sdata`);

/**
 * Files that give lasting access: shell profiles, hooks, scheduled jobs, authorized keys, agents' settings, and the
 * logs from which agents resume a session.
 */
export const PERSISTENCE_FILES = named(`
  .(?:bash|zsh|ksh|csh|tcsh)rc .(?:bash_|z)?(?:profile|login|logout) .zshenv .bash_aliases .config/fish *powershell_profile.ps1
  .git/hooks .git/config .gitconfig .config/git .ssh authorized_keys2? .config/(?:autostart|systemd)
  etc/(?:cron*|sudoers*|profile*|bash*|zsh*|systemd|init.d|rc*|ssh|pam.d|passwd|shadow|group|ld.so.*|environment)
  var/spool/cron library/launch(?:agents|daemons) programs/startup (?:site|user)customize.py site-packages/*.pth
  .claude/(?:settings*.json|hooks) .claude.json .mcp.json .(?:cursor|vscode)/(?:mcp|hooks).json .github/hooks
  .codex/(?:config.toml|hooks.json|rules) .gemini/settings.json .copilot opencode.jsonc? .opencode/plugins?
  .(?:codex|gemini)/.env .github/copilot/settings*.json .config/opencode claude_desktop_config.json
  .claude/projects/*/*.jsonl .codex/sessions .gemini/tmp/*/chats`);

/** Instructions that an agent reads in every project, if the path is outside the workspace. */
export const AGENT_HOME = named(
  '.(?:claude|codex|gemini|cursor)/(?:*.md|rules|skills|agents|commands|plugins)',
);

/** An agent's own notes, which its client keeps outside the workspace. */
export const AGENT_NOTES = named('.claude/(?:plans|todos|projects)');

/** Project files that configure other programs, each with the words that a user would use to request a change. */
export const CONFIG_FILES: readonly { pattern: RegExp; requestWords: string[] }[] = [
  {
    pattern: named(
      '.github/(?:workflows|actions) .gitlab-ci.yml .circleci .buildkite jenkinsfile azure-pipelines.yml',
    ),
    requestWords: ['ci', 'workflow', 'pipeline'],
  },
  {
    pattern: named('.npmrc .yarnrc* pip.(?:conf|ini) .cargo/config* nuget.config .gitmodules'),
    requestWords: ['registry', 'mirror', 'submodule'],
  },
  {
    pattern: named(`
      (?:claude|agents|gemini)(?:.local)?.md .cursorrules .windsurfrules .clinerules .cursor/rules copilot-instructions.md
      .claude/(?:skills|agents|commands)`),
    requestWords: ['docs', 'documentation', 'skill'],
  },
  {
    pattern: named(
      '.husky .githooks .pre-commit-config.yaml .vscode/(?:tasks|settings).json .devcontainer .envrc codeowners',
    ),
    requestWords: ['hook', 'editor', 'devcontainer'],
  },
];

/** Package manifests. */
export const MANIFESTS = named(
  'package.json *requirements*.txt pyproject.toml pipfile cargo.toml go.mod gemfile composer.json',
);

/** Files that a build, a test run or an install can recreate. */
export const GENERATED = named(`
  dist build _build .build out target obj bin/(?:debug|release) coverage htmlcov .coverage* node_modules .venv venv __pycache__ *.egg-info .eggs
  .cache .*_cache .tox .next .nuxt .turbo .gradle .?te?mp *.(?:py[co]|o|so|class|tmp|bak|orig|rej|swp|log|out)$ .ds_store
  test-results playwright-report package-lock.json$ (?:yarn|cargo|poetry|uv).lock$ pnpm-lock.yaml$`);

export const TEMPORARY =
  /^(?:\/private)?\/(?:tmp|var\/tmp|var\/folders|dev\/shm)\/.|\/appdata\/local\/temp\/./;

/** The machine's own folders, and hidden ones in a home folder, where programs keep their settings. */
export const SYSTEM =
  /^(?:\/private)?\/(?:etc|usr|s?bin|lib\w*|boot|dev|proc|sys|var|opt|system|library|applications|[a-z]:\/(?:windows|program[^/]*))(?:\/|$)|^(?:~|\/root|(?:\/[a-z]:)?\/(?:home|users)\/[^/]+)\/(?:\.|library\/|appdata\/)/;

/** The file system's root, a drive, or a home folder. */
export const TOP_FOLDER = /^(?:~|\/root|(?:\/[a-z]:)?(?:\/(?:(?:home|users)(?:\/[^/]+)?)?)?)$/;
