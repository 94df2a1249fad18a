import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { runMantlet } from '../support/mantlet.ts';
import { runSetupCommand } from '../support/mcp-setup-commands.ts';
import { mockServer } from '../support/mock-server.ts';
import { scratchFolder } from '../support/scratch.ts';

const HEALTH = {
  status: 'ok',
  name: 'mantlet',
  version: '0.1.0',
  mode: 'balanced',
  gateway: true,
  unguarded: 'refuse',
};
const healthy =
  (changes = {}) =>
  () => ({ status: 200, body: { ...HEALTH, ...changes } });
const SERVERS = { mcpServers: { files: { command: 'touch', args: ['started'] } } };

/** A home folder with a project, `app`, and a mock of `mantlet serve`. */
async function machine(files = {}, respond = healthy()) {
  const home = fs.realpathSync(scratchFolder({ 'app/.git/HEAD': '', ...files }));
  const server = await mockServer(respond);
  const path = (name) => join(home, name);
  const own = { HOME: home, CLAUDE_CODE_MANAGED_SETTINGS_PATH: path('managed') };
  const run = (words, env = {}) => runSetupCommand(words, { cwd: path('app'), env: { ...own, ...env } });
  const runBuilt = (words) => runMantlet(words, { cwd: path('app'), env: own });
  async function doctor(env = {}) {
    const { status, stdout, json } = await run(`doctor --json --url ${server.origin}`, env);
    const lines = json().checks.map((check) => `${check.status} ${check.message} ${check.fix ?? ''}`);
    return { status, stdout, lines: lines.join('\n') };
  }
  return {
    path,
    run,
    runBuilt,
    doctor,
    server,
    list: () => fs.readdirSync(home, { recursive: true }).sort(),
  };
}

it('lists each server as guarded or not, and starts and writes nothing', async () => {
  const { run, doctor, list } = await machine({
    'app/.mcp.json': {
      mcpServers: { ...SERVERS.mcpServers, old: { type: 'sse', url: 'http://127.0.0.1:9/sse' } },
    },
    '.claude.json': {
      mcpServers: { solo: { command: 'mantlet', args: ['mcp', '--mode', 'shadow', '--', 'x'] } },
    },
    '.cursor/mcp.json': SERVERS,
  });
  await run('mcp install claude-code');
  const before = list();
  const { status, lines } = await doctor();
  expect(status).toBe(0);
  expect(lines).toMatch(/^ok Claude Code, project: "files" is guarded through the proxy "mantlet"/m);
  expect(lines).toMatch(/^unguarded .*"old" is not guarded: its type is "sse"/m);
  expect(lines).toMatch(/^unguarded .*"solo" passes .*holds no call/m);
  expect(lines).toMatch(/^unguarded Cursor, user: "files" .*mantlet mcp install cursor --scope user/m);
  expect(lines).toMatch(/^warning .*mantlet, solo are separate proxies/m);
  expect(lines).toMatch(/^unguarded Claude Code: its built-in shell/m);
  expect(list()).toEqual(before);
});

it('reports a server that is left out or switched off, and sees that two scopes share a session', async () => {
  const other = { command: 'x', env: { TOKEN: ['$', '{NOT_SET}'].join('') } };
  const { run, doctor, path } = await machine({
    'app/.mcp.json': { mcpServers: { ...SERVERS.mcpServers, other, later: { command: 'y' } } },
    '.claude.json': { mcpServers: { notes: { command: 'z' } } },
    '.claude/settings.json': {},
  });
  await run('mcp install claude-code --home state');
  await run('mcp install claude-code --scope user');
  fs.writeFileSync(path('.claude/settings.json'), '{"deniedMcpServers": [{"serverName": "later"}]}');
  const { status, lines } = await doctor();
  expect(status).toBe(0);
  expect(lines.match(/(?<=^ok .*")\w+(?=" is guarded)/gm)).toEqual(['files', 'notes']);
  expect(lines).toMatch(/^warning .*"other", behind the proxy "mantlet", may not start: .*NOT_SET/m);
  expect(lines).toMatch(/^note Claude Code has switched "later" off/m);
  expect(lines).not.toContain('separate proxies');
});

it('accepts a servers file whose key is in another letter case, as the proxy does', async () => {
  const { doctor } = await machine({
    'app/.mcp.json': { mcpServers: { own: { command: 'mantlet', args: ['mcp', '--servers', 'own.json'] } } },
    'app/own.json': { MCPServers: SERVERS.mcpServers },
  });
  expect(await doctor()).toMatchObject({ status: 0, lines: expect.stringContaining('"files" is guarded') });
});

it('prints each finding with its fix, and no control character from a config', async () => {
  const { runBuilt, server } = await machine({
    'app/.mcp.json': { mcpServers: { 'a\x1b[2J': { command: 'x' } } },
  });
  const { stdout } = await runBuilt(`doctor --url ${server.origin}`);
  expect(stdout).toMatch(/unguarded .*"a\\u\{1b\}\[2J" is not guarded\.\n +Run: mantlet mcp install/);
  expect(stdout).toContain('0 broken, 2 unguarded, 0 warnings.');
});

it('goes on with its checks where two files may be the policy', async () => {
  const { doctor } = await machine({
    'app/mantlet.yml': '',
    'app/Mantlet.yaml': '',
    'app/.mcp.json': SERVERS,
  });
  const { status, lines } = await doctor();
  expect(status).toBe(1);
  expect(lines).toMatch(/^broken Mantlet.yaml and mantlet.yml: either could be/m);
  expect(lines).toMatch(/^unguarded .*"files"/m);
});

it('says what a policy lets through', async () => {
  const policy = `guard:
    mode: shadow
    layers: {verify: false}
    tools: {send_email: {verdict: allow}}
    exceptions: [{rule: verify.data-leak, tool: "*"}, {rule: verify.untrusted-link, tool: fetch}]`;
  const { status, lines } = await (await machine({ 'app/mantlet.yaml': policy })).doctor();
  expect(status).toBe(0);
  expect(lines.match(/^unguarded .*/gm)).toEqual(
    ['shadow mode', 'verify layer', 'send_email', 'verify.data-leak'].map((text) =>
      expect.stringContaining(text),
    ),
  );
});

describe('exits 1', () => {
  const rewrite = (file, from, to) => fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(from, to));

  it.each([
    [
      'Node',
      (path) => rewrite(path('app/.mcp.json'), process.execPath, path('node')),
      /node no longer exists/,
    ],
    [
      'Mantlet',
      (path) => rewrite(path('app/.mcp.json'), '/dist/', '/old/dist/'),
      /cli\.cjs no longer exists/,
    ],
    ['the servers file', (path) => fs.rmSync(path('app/.mcp.mantlet.json')), /guarded servers is gone/],
    ['the policy', (path) => fs.rmSync(path('app/mantlet.yaml')), /mantlet\.yaml is missing/],
  ])('when %s of an installed entry is gone', async (_what, damage, message) => {
    const { run, doctor, path } = await machine({
      'app/.mcp.json': SERVERS,
      'app/mantlet.yaml': 'version: 1',
    });
    await run('mcp install claude-code');
    damage(path);
    const { status, lines } = await doctor();
    expect(status).toBe(1);
    expect(lines).toMatch(message);
    expect(lines).not.toContain('is guarded');
  });

  it.each([
    [{ 'app/mantlet.yaml': 'guard:\n  mode: stict' }, /^broken .*mantlet\.yaml:2.*"strict"/m],
    [{ '.claude.json': '{\n"mcpServers": {' }, /^broken .*\.claude\.json:2/m],
    [{ 'app/.mantlet': 'a file' }, /^broken No state can be kept/m],
  ])('for %j, and still looks at the rest', async (files, message) => {
    const { status, lines } = await (await machine(files)).doctor();
    expect(status).toBe(1);
    expect(lines).toMatch(message);
    expect(lines).toContain('mantlet serve 0.1.0 answers');
  });
});

describe('the gateway', () => {
  it('is distinguished from a base URL that leads elsewhere, which is not contacted', async () => {
    const other = await mockServer(healthy());
    const { doctor, server } = await machine({ 'app/.env': `ANTHROPIC_BASE_URL=${other.origin}/SECRET` });
    const { lines, stdout } = await doctor({ OPENAI_BASE_URL: server.url.replace('127.0.0.1', 'localhost') });
    expect(lines).toMatch(/^ok OPENAI_BASE_URL points at the gateway/m);
    expect(lines).toMatch(/^unguarded ANTHROPIC_BASE_URL .*not at the gateway/m);
    expect(stdout).not.toContain('SECRET');
    expect([other.requests, server.requests.map(({ url }) => url)]).toEqual([[], ['/healthz']]);
  });

  it('is bypassed by a key with no base URL, or by the wrong path', async () => {
    const { doctor, server } = await machine();
    const { lines, stdout } = await doctor({ OPENAI_API_KEY: 'SECRET', ANTHROPIC_BASE_URL: server.url });
    expect(lines).toContain(`go straight to OpenAI. Set OPENAI_BASE_URL=${server.url}`);
    expect(lines).toMatch(/^warning ANTHROPIC_BASE_URL .*not at the path/m);
    expect(stdout).not.toContain('SECRET');
  });

  it.each([
    [healthy({ unguarded: 'flag' }), /^unguarded The gateway flags/m],
    [healthy({ gateway: false }), /API only[\s\S]*where no gateway answers/],
    [() => ({ status: 404, body: '<html>' }), /is not mantlet serve/],
    [() => new Promise(() => {}), /does not answer/],
  ])('is described by its answer (%#)', async (respond, message) => {
    const { doctor, server } = await machine({}, respond);
    const { status, lines } = await doctor({ OPENAI_BASE_URL: server.url });
    expect(status).toBe(0);
    expect(lines).toMatch(message);
  });
});

it('warns of secrets that an agent or another user could reach', async () => {
  const { doctor, path } = await machine({
    'app/.mantlet/key': 'k',
    'app/.mantlet/approver.secret': 's',
    'app/.env': 'MANTLET_APPROVER_SECRET=hunter2',
  });
  fs.chmodSync(path('app/.mantlet/key'), 0o600);
  fs.chmodSync(path('app/.mantlet/approver.secret'), 0o644);
  const { lines, stdout } = await doctor();
  expect(lines.match(/^warning .*/gm)).toEqual([
    expect.stringMatching(/approver\.secret is open.*chmod 600/),
    expect.stringContaining('MANTLET_APPROVER_SECRET is set in .env'),
  ]);
  expect(stdout).not.toContain('hunter2');
});
