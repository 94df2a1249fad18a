// biome-ignore-all lint/suspicious/noTemplateCurlyInString: clients write their variables this way
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import Database from 'libsql';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { installProxy, readServers } from '../../src/integrations/mcp-clients/index.ts';
import { applicationFolder } from '../../src/integrations/mcp-clients/locations.ts';
import { startProxy } from '../support/mcp-wire.ts';
import { scratchFolder } from '../support/scratch.ts';

const GOOD = { command: 'good-server' };
const BAD = { command: 'npx', args: ['bad-server', '${PORT:-80}'] };
const SERVERS = { mcpServers: { good: GOOD, bad: BAD } };
const BY_NAME = { deniedMcpServers: [{ serverName: 'bad' }] };

/** A new home folder, with a project, `app`, as the working folder. `APP` in a file stands for its path. */
function machine(files) {
  const home = fs.realpathSync(scratchFolder({ 'app/.git/HEAD': 'ref: refs/heads/main\n' }));
  const path = (name) => join(home, name);
  function write(name, content) {
    const text = typeof content === 'string' ? content : JSON.stringify(content);
    fs.mkdirSync(dirname(path(name)), { recursive: true });
    fs.writeFileSync(path(name), text.replaceAll('APP', path('app')));
  }
  for (const [name, content] of Object.entries(files)) write(name, content);
  const before = process.cwd();
  process.chdir(path('app'));
  vi.stubEnv('HOME', home);
  onTestFinished(() => {
    process.chdir(before);
    vi.unstubAllEnvs();
  });
  const environment = { CLAUDE_CODE_MANAGED_SETTINGS_PATH: path('managed') };
  return {
    path,
    write,
    environment,
    install: (client, options = {}) => installProxy(client, { environment, ...options }),
  };
}

async function expectLeft(changing, words) {
  const { moved, left } = await changing;
  expect([moved, left]).toMatchObject([['good'], [{ name: 'bad', problem: expect.stringContaining(words) }]]);
}

describe('a server that Claude Code does not start', () => {
  const onlyGood = (more = {}) => ({
    allowedMcpServers: [{ serverName: 'good' }, { serverName: 'mantlet' }],
    ...more,
  });
  const DISABLING_SETTINGS = [
    ['.claude/settings.json', BY_NAME],
    ['app/.claude/settings.json', BY_NAME],
    ['app/.claude/settings.local.json', BY_NAME],
    ['managed/managed-settings.json', BY_NAME],
    ['managed/managed-settings.d/20-security.json', BY_NAME],
    ['.claude/remote-settings.json', BY_NAME],
    ['.claude/settings.json', { deniedMcpServers: [{ serverCommand: ['npx', 'bad-server', '80'] }] }],
    ['.claude/settings.json', { disabledMcpjsonServers: ['bad'] }],
    ['managed/managed-settings.json', { disabledMcpjsonServers: ['bad'] }],
    ['.claude.json', { projects: { APP: { disabledMcpjsonServers: ['bad'] } } }],
    ['.claude.json', { projects: { APP: { disabledMcpServers: ['bad'] } } }],
    ['.claude.json', { projects: { APP: { mcpServers: { bad: GOOD } } } }],
    ['managed/managed-settings.json', onlyGood()],
    ['.claude/settings.json', { permissions: { deny: ['mcp__bad'] } }],
    ['.claude/settings.json', { permissions: { deny: ['mcp__bad__*'] } }],
    ['.claude/settings.json', `{"deniedMcpServers": [], "a": 1 ${JSON.stringify(BY_NAME).slice(1)}`],
  ];

  it.each(DISABLING_SETTINGS)('stays in place, given %s with %j', async (file, settings) => {
    const { install } = machine({ 'app/.mcp.json': SERVERS, [file]: settings });
    await expectLeft(install('claude-code', { scope: 'project' }), 'switched off');
  });

  it.each(DISABLING_SETTINGS)(
    'is left out by the proxy, given a later %s with %j',
    async (file, settings) => {
      const { install, write, environment } = machine({ 'app/.mcp.json': SERVERS });
      const { serversFile, moved } = await install('claude-code');
      expect(moved).toEqual(['good', 'bad']);
      write(file, settings);
      expect(await readServers(serversFile, environment)).toMatchObject([
        { kind: 'stdio', name: 'good' },
        { kind: 'unusable', problem: expect.stringContaining('switched "bad" off') },
      ]);
    },
  );

  it.each([
    ['user', { ...SERVERS, projects: { '/else': { disabledMcpServers: ['bad'] } } }, {}],
    ['user', SERVERS, BY_NAME],
    ['local', { projects: { APP: SERVERS } }, BY_NAME],
  ])('stays in the %s scope too, under CLAUDE_CONFIG_DIR (%#)', async (scope, config, settings) => {
    const { install, path, environment } = machine({
      'else/.claude.json': config,
      'else/settings.json': settings,
    });
    const options = { scope, environment: { ...environment, CLAUDE_CONFIG_DIR: path('else') } };
    await expectLeft(install('claude-code', options), 'switched off');
  });

  it.each([
    ['*://localhost:9/*', 'http://localhost:9/a', true],
    ['https://*.shop.example/*', 'https://me:pw@API.shop.example./mcp', true],
    ['https://shop.example', 'https://shop.example/deep/path', true],
    ['https://shop.example/mcp', 'https://shop.example:443/mcp?team=1', true],
    ['https://shop.example/mcp', 'https://shop.example/MCP', false],
    ['https://shop.example/*', 'https://shop.example:8443/mcp', false],
    ['https://*.shop.example/*', 'https://other.example/a.shop.example/', false],
  ])('is matched by the pattern %s at %s: %s', async (serverUrl, url, isDenied) => {
    const { install } = machine({
      'app/.mcp.json': { mcpServers: { web: { type: 'http', url } } },
      '.claude/settings.json': { deniedMcpServers: [{ serverUrl }] },
    });
    expect((await install('claude-code', { remote: true })).moved).toEqual(isDenied ? [] : ['web']);
  });

  it("is not allowed by the user's list, where only the organization's counts", async () => {
    const files = {
      'app/.mcp.json': SERVERS,
      '.claude/settings.json': { allowedMcpServers: [{ serverName: 'bad' }] },
    };
    const { install, write } = machine({ ...files, 'managed/managed-settings.json': onlyGood() });
    expect((await install('claude-code', { dryRun: true })).moved).toEqual(['good', 'bad']);
    write('managed/managed-settings.json', onlyGood({ allowManagedMcpServersOnly: true }));
    await expectLeft(install('claude-code'), 'allowedMcpServers');
  });

  it.each([
    ['managed/managed-mcp.json', { mcpServers: {} }, 'only the servers of'],
    ['managed/managed-settings.json', { strictPluginOnlyCustomization: ['mcp'] }, 'only plugins'],
    [
      '.claude/settings.json',
      { allowedMcpServers: [{ serverCommand: ['good-server'] }] },
      'would not start the proxy',
    ],
  ])('may be the proxy itself, given %s with %j, and then nothing moves', async (file, settings, words) => {
    const { install } = machine({ 'app/.mcp.json': SERVERS, [file]: settings });
    const { changed, left } = await install('claude-code');
    expect([changed, left.length, left[0].problem]).toEqual([false, 2, expect.stringContaining(words)]);
  });

  it("is read from Windows's registry, through a mock of `reg`", async () => {
    const { install, write, path } = machine({ 'app/.mcp.json': SERVERS });
    write('bin/reg', `#!/bin/sh\necho "$2"; echo '    Settings    REG_SZ    ${JSON.stringify(BY_NAME)}'`);
    fs.chmodSync(path('bin/reg'), 0o755);
    vi.stubEnv('PATH', path('bin'));
    const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
    onTestFinished(() => platform.mockRestore());
    await expectLeft(install('claude-code', { dryRun: true }), 'Policies\\ClaudeCode');
  });
});

describe("Claude Code's other settings for a server", () => {
  const settings = (content) => ({ 'app/.claude/settings.local.json': content });

  it.each([
    [settings({ enabledMcpjsonServers: ['good'] }), 'but not this one'],
    [settings({ permissions: { ask: ['mcp__bad__send'] } }), 'mcp__bad__send'],
    [settings({ permissions: { deny: ['mcp__bad__send(to:*)'] } }), 'mcp__bad__send'],
    [settings({ hooks: { PreToolUse: [{ matcher: 'Bash|mcp__(goods|bad)__.*' }] } }), 'no longer match'],
    [{ '.claude.json': { mcpServers: { bad: GOOD } } }, 'would then start'],
  ])('keep it in place, if moving would lose them: %j', async (files, words) => {
    await expectLeft(machine({ 'app/.mcp.json': SERVERS, ...files }).install('claude-code'), words);
  });

  it('keep a new server from joining a proxy that is already approved', async () => {
    const { install, write, path } = machine({ 'app/.mcp.json': { mcpServers: { good: GOOD } } });
    await install('claude-code');
    const { mcpServers } = JSON.parse(fs.readFileSync(path('app/.mcp.json'), 'utf8'));
    write('app/.mcp.json', { mcpServers: { ...mcpServers, bad: BAD } });
    write('app/.claude/settings.local.json', { enabledMcpjsonServers: ['mantlet'] });
    expect((await install('claude-code')).guarded).toEqual(['good']);
    write('app/.claude/settings.local.json', { enableAllProjectMcpServers: true });
    expect((await install('claude-code')).guarded).toEqual(['good', 'bad']);
  });

  it('still deny a tool behind the proxy', async () => {
    const deny = ['mcp__my_mail__send_*', 'mcp__good__get_item', 'mcp__mantlet__my_mail__drop'];
    const { install, environment } = machine({
      'app/.mcp.json': { mcpServers: { 'my.mail': GOOD } },
      ...settings({ permissions: { deny } }),
    });
    const [{ isToolDenied }] = await readServers((await install('claude-code')).serversFile, environment);
    expect(isToolDenied('drop')).toBe(true);
    const { request } = await startProxy([{ isToolDenied }]);
    expect((await request('tools/list')).result.tools).toEqual([{ name: 'get_item' }]);
    expect((await request('tools/call', { name: 'send_email' })).error.message).toContain('No server lists');
  });
});

describe('a server that Cursor does not start', () => {
  function putState(folder, key, ids) {
    const stateFolder = join(applicationFolder({}), 'Cursor', 'User', folder);
    fs.mkdirSync(stateFolder, { recursive: true });
    const database = new Database(join(stateFolder, 'state.vscdb'));
    database.exec('CREATE TABLE ItemTable (key TEXT UNIQUE, value BLOB)');
    database.prepare('INSERT INTO ItemTable VALUES (?, ?)').run([key, JSON.stringify(ids)]);
    database.close();
    return stateFolder;
  }

  it.each([
    ['.cursor', 'globalStorage', 'disabledGlobalMcpServers', ['user-bad'], 'disabled'],
    ['.cursor', 'workspaceStorage/a1', 'disabledMcpServers', ['user-bad', 'project-0-app-good'], 'disabled'],
    [
      'app/.cursor',
      'workspaceStorage/a1',
      'disabledMcpServers',
      ['project-0-app-bad', 'project-0-else-good'],
      'disabled',
    ],
    [
      'app/.cursor',
      'globalStorage',
      'approvedProjectMcpServers',
      ['project-0-app-good:-1f6487de'],
      'not this one',
    ],
  ])('stays in %s, given %s with %s', async (config, folder, key, ids, words) => {
    const { install } = machine({ [`${config}/mcp.json`]: SERVERS });
    const stateFolder = putState(folder, `cursor/${key}`, ids);
    await expectLeft(install('cursor'), words);
    expect(fs.readdirSync(stateFolder)).toEqual(['state.vscdb']);
  });

  it.each([
    ['.cursor/projects/work-shop/mcp-disabled.json', ['bad'], 'disabled'],
    ['.cursor/cli-config.json', { permissions: { deny: ['Mcp(bad:send)', 'Mcp(*:drop)'] } }, 'Mcp(bad:send)'],
    ['.cursor/mcp.json', { mcpServers: { good: GOOD, bad: { ...BAD, enabled: false } } }, 'switched off'],
  ])('stays in place, given %s with %j', async (file, content, words) => {
    await expectLeft(machine({ '.cursor/mcp.json': SERVERS, [file]: content }).install('cursor'), words);
  });

  it('stays in place with all others, if the toggles cannot be read', async () => {
    const { install } = machine({ '.cursor/mcp.json': SERVERS });
    fs.writeFileSync(join(putState('globalStorage', 'a', []), 'state.vscdb'), 'not a database '.repeat(100));
    const { moved, left } = await install('cursor');
    expect([moved, left[0].problem]).toEqual([[], expect.stringContaining('could not be read')]);
  });
});

it('keeps the servers file and the backup out of git', async () => {
  const { install, environment } = machine({
    'app/.mcp.json': SERVERS,
    'app/.gitignore': '.mcp.json\n.gitignore',
  });
  const env = { ...environment, PATH: process.env.PATH, HOME: process.env.HOME };
  const git = (...words) => execFileSync('git', words, { env, encoding: 'utf8' });
  git('init', '--quiet');
  expect((await install('claude-code')).backup).toBeDefined();
  expect(git('status', '--porcelain')).toBe('');
});
