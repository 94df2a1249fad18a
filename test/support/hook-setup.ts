import { mkdirSync, readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { runSetupCommand } from './mcp-setup-commands.ts';
import { scratchFolder } from './scratch.ts';

export const USER_FILES = {
  'claude-code': 'home/.claude/settings.json',
  codex: 'home/.codex/hooks.json',
  gemini: 'home/.gemini/settings.json',
  copilot: 'home/.copilot/hooks/mantlet.json',
  opencode: 'home/.config/opencode/opencode.json',
  cursor: 'home/.cursor/hooks.json',
};

/** A user's home folder, a repository in `app`, and an administrator's settings in `system`. */
export function userMachine(files = {}, variables = {}) {
  const root = realpathSync(
    scratchFolder({ 'home/.profile': '', 'app/.git/HEAD': 'ref: refs/heads/main\n', ...files }),
  );
  const path = (name) => join(root, name);
  const env = {
    HOME: path('home'),
    CLAUDE_CODE_MANAGED_SETTINGS_PATH: path('system'),
    GEMINI_CLI_SYSTEM_SETTINGS_PATH: path('system/gemini.json'),
    // Nothing listens there, so doctor asks no real server.
    MANTLET_PORT: '1',
    ...variables,
  };
  const run = (words) => runSetupCommand(words, { cwd: path('app'), env });
  const runJson = async (...words) => (await run([...words, '--json'])).json();
  const read = (name) => readFileSync(path(name), 'utf8');
  function write(name, content) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), typeof content === 'string' ? content : JSON.stringify(content, null, 2));
  }
  return {
    path,
    env,
    run,
    read,
    write,
    json: (name) => JSON.parse(read(name)),
    edit(name, change) {
      const settings = JSON.parse(read(name));
      change(settings);
      write(name, settings);
    },
    install: (...words) => runJson('hook', 'install', ...words),
    uninstall: (...words) => runJson('hook', 'uninstall', ...words),
    /** The lines of doctor's report on coding agents. */
    async doctor() {
      const checks = (await runJson('doctor')).checks.filter(({ area }) => area === 'hooks');
      return checks.map(({ status, message }) => `${status} ${message}`).join('\n');
    },
    /** The bytes of every file outside the state folder and git's. */
    snapshot: () =>
      Object.fromEntries(
        readdirSync(root, { recursive: true, encoding: 'utf8' })
          .filter((name) => !/(?:^|\/)\.(?:mantlet|git)\//.test(name) && statSync(path(name)).isFile())
          .map((name) => [name, readFileSync(path(name), 'latin1')]),
      ),
  };
}
