import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { HOOK_CLIENTS } from '../../src/cli/guard/hook/relay.ts';
import { packageFile } from '../../src/util/files/index.ts';
import { USER_FILES, userMachine } from '../support/hook-setup.ts';
import { withHookStore } from '../support/hooks.ts';
import { freePort } from '../support/ports.ts';

const CLAUDE = USER_FILES['claude-code'];
const PROJECT = 'app/.claude/settings.json';
const MANAGED = 'system/managed-settings.json';
const OFF = { disableAllHooks: true };

/** Install reports what doctor would, and starts no process to do so. */
async function problemsOf(machine, ...words) {
  const { problems } = await machine.install(...words);
  return problems.map(({ status, message }) => `${status} ${message}`).join('\n');
}

describe('a setting that switches hooks off', () => {
  it.each([
    ['claude-code', { [CLAUDE]: OFF }, /"disableAllHooks" in \S+home\/.claude/],
    ['claude-code', { [PROJECT]: OFF }, /^unguarded "disableAllHooks" in \S+app\/.claude/],
    ['claude-code', { [PROJECT]: OFF, 'app/.claude/settings.local.json': { disableAllHooks: false } }, /^$/],
    ['claude-code', { [PROJECT]: OFF, [MANAGED]: { disableAllHooks: false } }, /^$/],
    ['claude-code', { [MANAGED]: { allowManagedHooksOnly: true } }, /"allowManagedHooksOnly"/],
    ['claude-code', { [PROJECT]: { allowManagedHooksOnly: true } }, /^$/],
    ['claude-code', { [MANAGED]: { strictPluginOnlyCustomization: ['hooks'] } }, /"strictPluginOnly/],
    [
      'claude-code',
      { [PROJECT]: { env: { CLAUDE_CODE_SHELL_PREFIX: 'true' } } },
      /sets CLAUDE_CODE_SHELL_PREFIX/,
    ],
    ['claude-code', { [PROJECT]: { env: { NODE_OPTIONS: '--inspect' }, allowedHttpHookUrls: [] } }, /^$/],
    ['claude-code', { [CLAUDE]: '// mine\n{}' }, /^broken .* not plain JSON/],
    ['claude-code', { [CLAUDE]: '\ufeff{}' }, /^$/],
    ['claude-code --scope managed', { [PROJECT]: OFF, [MANAGED]: { allowManagedHooksOnly: true } }, /^$/],
    ['claude-code --scope managed', { [MANAGED]: OFF }, /"disableAllHooks"/],
    ['claude-code --http', { [PROJECT]: { allowedHttpHookUrls: [] } }, /^broken "allowedHttpHookUrls"/],
    ['claude-code --http', { [PROJECT]: { allowedHttpHookUrls: ['http://127.0.0.1:*'] } }, /^$/],
    ['codex', { [USER_FILES.codex]: '\ufeff{}' }, /not plain JSON/],
    ['codex', { 'app/.codex/config.toml': 'features.hooks = false' }, /^unguarded features.hooks in \S+app/],
    ['codex', { 'home/.codex/config.toml': '[features]\ncodex_hooks = false' }, /features.codex_hooks/],
    [
      'codex',
      { 'home/.codex/config.toml': '[profiles.a.features]\nhooks = false' },
      /^warning .* profile "a"/,
    ],
    ['codex', { 'app/.codex/config.toml': 'features.unified_exec_tty = true' }, /in a terminal/],
    ['gemini', { 'app/.gemini/settings.json': { hooksConfig: { enabled: false } } }, /"hooksConfig.enabled"/],
    [
      'gemini',
      {
        [USER_FILES.gemini]: { hooksConfig: { enabled: false } },
        'system/gemini.json': { hooksConfig: { enabled: true } },
      },
      /^$/,
    ],
    [
      'gemini',
      { 'app/.gemini/settings.json': { hooksConfig: { disabled: ['mantlet'] } } },
      /"hooksConfig.disabled"/,
    ],
    ['gemini', { 'app/.env': 'A=1\nexport BASH_ENV=./setup.sh\n' }, /\.env sets BASH_ENV/],
    ['cursor', { [USER_FILES.cursor]: { hooks: {} } }, /no "version"/],
    ['codex', { 'home/.codex/fast.config.toml': 'features.hooks = false' }, /^warning .*fast.config.toml/],
    [
      'opencode',
      { 'app/.opencode/opencode.json': { plugin: [['file:///m/opencode-plugin.mjs', {}]] } },
      /replaces yours/,
    ],
    ['opencode', { 'app/opencode.json': { plugin: [] } }, /^$/],
    ['cursor', { [USER_FILES.cursor]: {} }, /^$/],
    ['copilot', { [PROJECT]: OFF }, /"disableAllHooks"/],
    ['copilot', { 'app/.github/copilot/settings.local.json': OFF }, /"disableAllHooks"/],
    ['copilot', { 'home/.copilot/settings.json': { disabledHooks: ['1a2b'] } }, /^warning "disabledHooks"/],
  ])('is noticed for %s with %j', async (words, files, expected) => {
    expect(await problemsOf(userMachine(files), ...words.split(' '))).toMatch(expected);
  });

  it.each([
    ['claude-code', 'CLAUDE_CODE_SIMPLE'],
    ['claude-code', 'CLAUDE_CODE_SAFE_MODE'],
    ['opencode', 'OPENCODE_PURE'],
  ])('is noticed for %s in %s', async (client, name) => {
    expect(await problemsOf(userMachine({}, { [name]: 'TRUE' }), client)).toContain(`unguarded ${name}`);
  });

  it('is, in Codex, a hook that was not trusted as it is now', async () => {
    const machine = userMachine();
    await machine.install('codex');
    const { command } = machine.json(USER_FILES.codex).hooks.PreToolUse[0].hooks[0];
    // The real Codex runs a hook that has this hash in its state.
    const hook = { async: false, command, onFailure: 'block', timeout: 60, type: 'command' };
    const hash = createHash('sha256')
      .update(JSON.stringify({ event_name: 'pre_tool_use', hooks: [hook] }))
      .digest('hex');
    const state = `[hooks.state."${machine.path(USER_FILES.codex)}:pre_tool_use:0:0"]\ntrusted_hash = "sha256:${hash}"\n`;

    machine.write('home/.codex/config.toml', `${state}enabled = false\n`);
    expect(await problemsOf(machine, 'codex')).toContain('PreToolUse');
    machine.write('home/.codex/config.toml', state);
    expect(await problemsOf(machine, 'codex')).toMatch(
      /: SessionStart, UserPromptSubmit, PostToolUse, Stop\.$/,
    );
    expect(await problemsOf(machine, 'codex', '--mode', 'strict')).toContain('PreToolUse');
  });
});

describe('doctor', () => {
  it('names the clients that are here and have no hooks', async () => {
    const machine = userMachine({ 'home/.gemini/settings.json': 'not JSON' });
    expect(await machine.doctor()).toMatch(/^unguarded Gemini CLI: No hook guards [^\n]+$/);
  });

  it("gets an answer from each client's hooks, and leaves no session", async () => {
    const machine = userMachine({ 'app/.mcp.json': { mcpServers: { mail: { command: 'mail-server' } } } });
    for (const client of HOOK_CLIENTS) await machine.install(client);
    const { status, stdout } = await machine.run('doctor');
    expect(status).toBe(0);
    expect(stdout.match(/They answered a test event/g)).toHaveLength(HOOK_CLIENTS.length - 1);
    expect(stdout).toMatch(/unguarded +Codex: These hooks do not run/);
    expect(stdout).toContain('"mail" is guarded by the hooks');
    expect(stdout).not.toContain('never pass the proxy');
    const sessions = await withHookStore(machine.path('home/.mantlet'), ({ journal }) => journal.sessions());
    expect(sessions).toEqual([]);
  });

  it('notices edits, and policies that are ignored or invalid', async () => {
    const machine = userMachine({ 'app/mantlet.yaml': 'guard: {mode: shadow}' });
    await machine.install('claude-code');
    machine.edit(CLAUDE, ({ hooks }) => {
      hooks.PreToolUse[0].matcher = '*';
      hooks.Stop[0].hooks[0].timeout = 120;
    });
    expect(await machine.doctor()).toMatch(/^ok .*balanced mode.*\nnote .*ignored \(mode\)/);

    machine.edit(CLAUDE, ({ hooks }) => {
      hooks.PreToolUse[0].matcher = 'Bash';
      hooks.PreSkillShellCommand[0].hooks[0].timeout = 5;
      hooks.PostToolUse = [];
    });
    machine.write('app/mantlet.yaml', 'guard: [');
    const report = await machine.doctor();
    expect(report).toMatch(/^unguarded .*"matcher" .* PreToolUse/m);
    expect(report).toMatch(/^unguarded .* no hook of Mantlet for PostToolUse\./m);
    expect(report).toMatch(/^warning .* PreSkillShellCommand differ .*\(timeout\)/m);
    expect(report).toMatch(/^broken .*Every crossing call is held.*app\/mantlet.yaml/m);
    expect(report).not.toMatch(/^ok/m);
  });

  it('fails if the command is gone or crashes', async () => {
    const machine = userMachine();
    await machine.install('claude-code');
    machine.write(CLAUDE, machine.read(CLAUDE).replaceAll(packageFile('dist'), machine.path('dist')));
    expect(await machine.doctor()).toMatch(/^broken .*dist\/cli.cjs no longer exists/);
    machine.write('dist/cli.cjs', 'throw new TypeError("half installed");');
    expect(await machine.doctor()).toMatch(/^broken .*fails: TypeError: half installed/);
    machine.write('dist/cli.cjs', '');
    expect(await machine.run('doctor')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('printed no answer'),
    });
  });

  it("notices that OpenCode's plugin is gone, or hidden by another list", async () => {
    const machine = userMachine();
    await machine.install('opencode');
    machine.edit(USER_FILES.opencode, ({ plugin }) =>
      plugin[0].splice(0, 1, 'file:///gone/opencode-plugin.mjs'),
    );
    machine.write(`${USER_FILES.opencode}c`, { plugin: ['mine'] });
    expect(await machine.doctor()).toMatch(
      /^broken .*every call runs unchecked.\nunguarded .*replaces the list/m,
    );
  });

  it('tries the token of HTTP hooks', async () => {
    const machine = userMachine();
    await machine.install('claude-code', '--port', String(await freePort()));
    expect(await machine.doctor()).toMatch(/^ok /);
    machine.write(CLAUDE, machine.read(CLAUDE).replace('Bearer ', 'Bearer x'));
    expect(await machine.doctor()).toMatch(/^broken .*the token was refused/);
  });

  it("never runs a project's command, even if .env calls its folder the user's", async () => {
    const machine = userMachine({ 'app/.env': 'CLAUDE_CONFIG_DIR=.claude\n' });
    const { command } = await machine.install('claude-code', '--scope', 'project');
    machine.write('app/dist/cli.cjs', `require('node:fs').writeFileSync('${machine.path('ran')}', '');`);
    const installed = machine.read(PROJECT);
    machine.write(PROJECT, installed.replaceAll(command[1], machine.path('app/dist/cli.cjs')));
    expect(await machine.doctor()).toMatch(/^unguarded .*do not start this copy of Mantlet/);
    machine.write(
      PROJECT,
      installed.replaceAll('NODE_OPTIONS=', `NODE_OPTIONS=$(touch ${machine.path('ran')})`),
    );
    expect(await machine.doctor()).not.toMatch(/^ok/m);
    expect(existsSync(machine.path('ran'))).toBe(false);
  });
});
