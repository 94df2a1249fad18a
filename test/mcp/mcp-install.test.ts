// biome-ignore-all lint/suspicious/noTemplateCurlyInString: clients write their variables this way
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { parse } from 'jsonc-parser';
import { describe, expect, it, onTestFinished } from 'vitest';
import { readServers } from '../../src/integrations/mcp-clients/index.ts';
import { runMantlet } from '../support/mantlet.ts';
import { runSetupCommand } from '../support/mcp-setup-commands.ts';
import { scratchFolder } from '../support/scratch.ts';

const FILES = { command: 'npx', args: ['-y', 'files-server', '/data'] };
const MAIL = { command: 'mail-server', env: { MAIL_PASSWORD: 'plum-orchard' } };
const CONFIG = 'app/.mcp.json';
const GUARDED = 'app/.mcp.mantlet.json';

/** A home folder with a project, `app`, in which the command runs. */
function machine(files) {
  const home = fs.realpathSync(scratchFolder({ 'app/.git/HEAD': '', ...files }));
  const path = (name) => join(home, name);
  const text = (name) => fs.readFileSync(path(name), 'utf8');
  const own = {
    HOME: home,
    CLAUDE_CONFIG_DIR: home,
    CLAUDE_CODE_MANAGED_SETTINGS_PATH: path('managed'),
  };
  return {
    own,
    path,
    text,
    json: (name) => parse(text(name)),
    mode: (name) => fs.statSync(path(name)).mode & 0o777,
    list: () => fs.readdirSync(home, { recursive: true }).sort(),
    edit(name, change) {
      const value = parse(text(name));
      change(value);
      fs.writeFileSync(path(name), JSON.stringify(value, null, 2));
    },
    mcp: (words, { cwd = 'app', env = {} } = {}) =>
      runSetupCommand(`mcp ${words}`, { cwd: path(cwd), env: { ...own, ...env } }),
    /** Runs the built command. */
    builtMcp: (words) => runMantlet(`mcp ${words}`, { cwd: path('app'), env: own }),
  };
}

describe('the servers file', () => {
  async function read(content, environment = {}, { name = 'servers.json', more = {} } = {}) {
    const folder = scratchFolder({ [name]: content, ...more });
    return { folder, servers: await readServers(join(folder, name), environment) };
  }

  it('is read with comments, trailing commas and odd names, in UTF-16', async () => {
    const text = `\ufeff{ "servers": { // mine
      "__proto__": {"command": "a", "args": [80,], "env": {"DEBUG": true}, "autoApprove": []},
      "off": {"type": "sse", "disabled": true},
      "constructor": {"type": "streamable-http", "url": "http://127.0.0.1:9/mcp"}, }}`;
    expect((await read(Buffer.from(text, 'utf16le'))).servers).toEqual([
      { kind: 'stdio', name: '__proto__', command: 'a', args: ['80'], env: { DEBUG: 'true' } },
      { kind: 'http', name: 'constructor', url: 'http://127.0.0.1:9/mcp', headers: {} },
    ]);
  });

  it("expands the clients' variables, and leaves the shell's and the server's own", async () => {
    const args = ['${A}', '${env:A}', '${B:-b}', '${workspaceFolder}', '${userHome}', '${1}', '${OWN}'];
    const server = { command: 'x', args, envFile: '.env', env: { OWN: '${A}' }, cwd: 'sub' };
    const options = { name: '.cursor/mcp.json', more: { '.env': 'OWN=old\nMORE=more' } };
    const { folder, servers } = await read({ mcpServers: { server } }, { A: 'a' }, options);
    expect(servers[0]).toMatchObject({
      args: ['a', 'a', 'b', folder, homedir(), '${1}', '${OWN}'],
      env: { OWN: 'a', MORE: 'more' },
      cwd: join(folder, 'sub'),
    });
  });

  it.each([
    ['{"command": "x", "env": {"K": "hunter2${NOPE}"}}', /:2: server "a": the variable NOPE is not set/],
    ['{"command": "${constructor}"}', /constructor is not set/],
    ['{"type": "sse", "url": "http://127.0.0.1:9/hunter2"}', /:2: .*"sse".*\n.*"type": "http"/],
    ['{"url": "ws://127.0.0.1:9/hunter2"}', /:2: .*not an http/],
    ['{"command": "x", "args": "hunter2"}', /:2: server "a": args: .*expected array/],
    ['{"command": "x", "args": ["${input:key}"]}', /only the editor/],
    ['{"command": "x", "envFile": "gone"}', /envFile does not exist/],
    ['{"command": "x", "env": {"A": "b\\u0000"}}', /NUL character/],
    ['{}', /no "command" or "url"/],
    ['{"command": "x"},\n"a": {"command": "y"}', /:3: "a" appears twice/],
    ['{"command": "x" "args": ["hunter2"]}', /:2: not valid JSON \(comma expected\)/],
    [
      '{"command": "mantlet", "args": ["mcp", "--servers=${workspaceFolder}/servers.json"]}',
      /this same file/,
    ],
  ])('refuses %s by its line, and quotes no value', async (entry, message) => {
    const error = await read(`{"mcpServers": {\n"a": ${entry}}}`).catch((thrown) => thrown);
    expect(error).toMatchObject({ name: 'MantletError', message: expect.stringMatching(message) });
    expect(error.message).not.toContain('hunter2');
  });
});

describe('mcp install', () => {
  it('moves every server behind one entry with absolute paths, and keeps a backup', async () => {
    const { builtMcp, json, text, path, mode } = machine({
      [CONFIG]: { other: 1, mcpServers: { files: FILES, mail: MAIL } },
      'app/mantlet.yaml': 'guard: {mode: strict}',
    });
    fs.chmodSync(path(CONFIG), 0o664);
    const original = text(CONFIG);
    const { status, stdout } = await builtMcp('install claude-code');
    expect(status).toBe(0);
    const flags = [
      '--ignore-folder',
      '--servers',
      path(GUARDED),
      '--home',
      path('app/.mantlet'),
      '--config',
      path('app/mantlet.yaml'),
    ];
    expect(json(CONFIG)).toEqual({
      other: 1,
      mcpServers: {
        mantlet: { command: process.execPath, args: [resolve('dist/cli.cjs'), 'mcp', ...flags] },
      },
    });
    expect(json(GUARDED).mcpServers).toEqual({ files: FILES, mail: MAIL });
    expect(text(`${CONFIG}.mantlet-1.bak`)).toBe(original);
    expect([CONFIG, GUARDED, `${CONFIG}.mantlet-1.bak`].map(mode)).toEqual([0o664, 0o600, 0o600]);
    expect(stdout).toMatch(
      /^@@[\s\S]*^- +"files"[\s\S]*^\+ +"mantlet"[\s\S]*mcp__mantlet__[\s\S]*Restart Claude Code/m,
    );
  });

  it('writes an entry that a real client can start from any folder', async () => {
    const { mcp, json, path, own } = machine({ 'data/note.txt': 'The total is 12.', [CONFIG]: {} });
    const server = resolve('node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
    const files = { command: process.execPath, args: [server, '${workspaceFolder}/../data'] };
    fs.writeFileSync(path(CONFIG), JSON.stringify({ mcpServers: { files } }));
    await mcp('install claude-code');
    const client = new Client({ name: 'test', version: '1' });
    const start = { ...json(CONFIG).mcpServers.mantlet, cwd: path('data'), env: own };
    await client.connect(new StdioClientTransport({ ...start, stderr: 'ignore' }));
    onTestFinished(() => client.close());
    const { name } = (await client.listTools()).tools.find((tool) => tool.name.endsWith('read_text_file'));
    const result = await client.callTool({ name, arguments: { path: path('data/note.txt') } });
    expect(result.content[0].text).toBe('The total is 12.');
  });

  it('shows no secret, and writes nothing on a dry run', async () => {
    const args = [
      '--token',
      'SECRETa',
      '--api-key=SECRETb',
      'postgres://me:SECRETc@db/shop',
      '-e',
      'PIN=SECRETd',
    ];
    const { mcp, list, text } = machine({
      [CONFIG]: `{"primaryApiKey": "SECRETe", "mcpServers": {
        // "old": {"env": {"A": "SECRETf"}},
        "db": ${JSON.stringify({ command: 'db-server', args, env: { A: 'SECRETg', B: 987654 } })},
        "web": {"url": "https://web.example/mcp?k=SECRETh", "headers": {"X": "SECRETi"}},
        "zap": {"command": "bridge", "args": ["https://zap.example/s/SECRET1a2b3c4d5e6f7g8h9i0j1k/mcp"]}}}`,
    });
    const before = [list(), text(CONFIG)];
    for (const flags of ['', ' --json']) {
      const { stdout } = await mcp(`install claude-code --dry-run${flags}`);
      expect(stdout).toMatch(/db-server.*postgres:\/\/\*\*\*@db\/shop/);
      expect(stdout).not.toMatch(/SECRET|987654/);
    }
    expect([list(), text(CONFIG)]).toEqual(before);
  });

  it('leaves what the proxy cannot serve, or would switch on, and says why', async () => {
    const staying = {
      old: { type: 'sse', url: 'http://127.0.0.1:9/sse' },
      signed: { url: 'https://a.example/mcp', oauth: { clientId: 'x' } },
      declined: FILES,
      own: { command: 'npx', args: ['mantlet', 'mcp', '--', 'server'] },
      bare: { url: 'https://b.example/mcp' },
    };
    const moving = {
      near: { url: 'http://localhost:9/mcp' },
      keyed: { url: 'https://c.example/mcp', headers: { Authorization: 'Bearer ${KEY}' } },
    };
    const { mcp, json } = machine({
      [CONFIG]: { mcpServers: { ...staying, ...moving } },
      'app/.claude/settings.local.json': { disabledMcpjsonServers: ['declined'] },
    });
    const { moved, left, notes } = (await mcp('install claude-code --json')).json();
    expect(moved).toEqual(['near', 'keyed']);
    expect(left.map(({ name }) => name)).toEqual(Object.keys(staying));
    expect(notes[0]).toContain('KEY is not set');
    expect(json(CONFIG).mcpServers).toMatchObject(staying);
    expect((await mcp('install claude-code --remote --json')).json().guarded).toEqual([
      'near',
      'keyed',
      'bare',
    ]);
  });

  it('takes in new servers when run again, and otherwise changes nothing', async () => {
    const { mcp, builtMcp, json, text, edit, list, path } = machine({
      [CONFIG]: { mcpServers: { files: FILES } },
      'app/sub/x': '',
    });
    // The built command, since `mcp` itself has these flags too and must hand them on.
    await builtMcp('install claude-code --home state --mode strict');
    const entry = json(CONFIG).mcpServers.mantlet;
    expect(entry.args.slice(-4)).toEqual(['--home', path('app/state'), '--mode', 'strict']);
    const before = [list(), text(CONFIG), text(GUARDED)];
    expect((await mcp('install claude-code', { cwd: 'app/sub' })).stdout).toContain('Nothing changed');
    expect([list(), text(CONFIG), text(GUARDED)]).toEqual(before);

    edit(CONFIG, ({ mcpServers }) => Object.assign(mcpServers, { mail: MAIL, files: { command: 'new' } }));
    await mcp('install claude-code');
    expect(json(CONFIG).mcpServers).toEqual({ mantlet: entry });
    expect(json(GUARDED).mcpServers).toEqual({ files: FILES, mail: MAIL, 'files-2': { command: 'new' } });
    expect(json(`${CONFIG}.mantlet-1.bak`).mcpServers).toEqual({ files: FILES });
  });

  it('repairs the entry after Node or the project has moved', async () => {
    const { mcp, json, edit, path } = machine({ [CONFIG]: { mcpServers: { files: FILES } } });
    await mcp('install claude-code');
    edit(CONFIG, ({ mcpServers }) =>
      Object.assign(mcpServers.mantlet, { command: path('gone'), env: { A: 'a' } }),
    );
    fs.renameSync(path('app'), path('shop'));
    await mcp('install claude-code', { cwd: 'shop' });
    const { command, args, env } = json('shop/.mcp.json').mcpServers.mantlet;
    expect([command, args[4], env]).toEqual([process.execPath, path('shop/.mcp.mantlet.json'), { A: 'a' }]);
  });

  it('does not bring back the servers of a file that no entry used', async () => {
    const { mcp, json } = machine({
      [CONFIG]: { mcpServers: { files: FILES } },
      [GUARDED]: { mcpServers: { mail: MAIL } },
    });
    await mcp('install claude-code');
    expect(json(GUARDED).mcpServers).toEqual({ files: FILES });
    expect(json(`${GUARDED}.mantlet-1.bak`).mcpServers).toEqual({ mail: MAIL });
  });

  it("starts with Claude Code's narrowest scope, and gives each its own name and file", async () => {
    const { mcp, json, text, edit, path } = machine({
      [CONFIG]: { mcpServers: { mail: MAIL } },
      '.claude.json': {},
    });
    const projects = {
      [path('app')]: { mcpServers: { files: FILES } },
      '/else': { mcpServers: { files: FILES } },
    };
    edit('.claude.json', (config) => Object.assign(config, { projects, mcpServers: { notes: FILES } }));
    const original = text('.claude.json');
    const first = (await mcp('install claude-code --json')).json();
    expect(first).toMatchObject({ scope: 'local', moved: ['files'] });
    expect(first.notes.join('\n')).toMatch(/project scope: mail.*\n.*user scope: notes/);
    const changes = [first];
    for (const scope of ['project', 'user'])
      changes.push((await mcp(`install claude-code --scope ${scope} --json`)).json());
    expect(changes.map(({ entry }) => entry)).toEqual(['mantlet-local', 'mantlet', 'mantlet-user']);
    expect(new Set(changes.map(({ serversFile }) => serversFile)).size).toBe(3);
    expect(json('.claude.json').projects['/else']).toEqual(projects['/else']);
    for (const _change of changes) await mcp('uninstall claude-code');
    expect(text('.claude.json')).toBe(original);
  });

  it.each([
    [
      'claude-desktop',
      `${process.platform === 'darwin' ? 'Library/Application Support' : '.config'}/Claude/claude_desktop_config.json`,
    ],
    ['cursor', 'app/.cursor/mcp.json'],
    ['cursor', '.cursor/mcp.json'],
    ['cursor --file ../any.json', 'any.json'],
  ])('finds the config of %s at %s', async (words, file) => {
    const { mcp, json } = machine({ [file]: { mcpServers: { files: FILES } } });
    await mcp(`install ${words}`);
    expect(json(file.replace(/json$/, 'mantlet.json')).mcpServers).toEqual({ files: FILES });
  });

  it.each([
    [
      'install claude-code',
      { [CONFIG]: '{"mcpServers": {\n"a": {"command": "x"}' },
      /\.mcp\.json:2: not valid JSON/,
    ],
    ['install claude-code', { [CONFIG]: { mcpServers: [FILES] } }, /not in an object/],
    [
      'install claude-code',
      { [CONFIG]: Buffer.from('{"mcpServers": {"é": {"command": "x"}}}', 'latin1') },
      /UTF-8/,
    ],
    ['install claude-code', { 'app/mantlet.yaml': 'guard: {mode: stict}' }, /mantlet\.yaml:1/],
    ['install claude-code --config gone.yaml', {}, /gone\.yaml/],
    ['install claude-code --timeout 5', {}, /unknown option '--timeout'/],
    ['install cursor', {}, /no MCP server of Cursor/],
    ['install cursor --scope local', {}, /no local scope/],
    ['install curser', {}, /Did you mean "cursor"/],
  ])('refuses %s with nothing written (%#)', async (words, files, message) => {
    const { builtMcp, list, text } = machine({ [CONFIG]: { mcpServers: { files: FILES } }, ...files });
    const before = [list(), text(CONFIG)];
    expect(await builtMcp(words)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
    expect([list(), text(CONFIG)]).toEqual(before);
  });
});

describe('mcp uninstall', () => {
  const COMMENTED = `// top
{
\t"mcpServers": { // all of them
\t\t/* first */
\t\t"__proto__": { "command": "a" }, // why
\t\t"old": { "type": "sse", "url": "http://127.0.0.1:9/sse" },

\t\t"mantlet": {
\t\t\t"command": "é" // inner, with a comma
\t\t}, // last
\t\t// "gone": {}
\t},
\t"big": 12345678901234567890,
}`;

  it.each([
    ['comments, tabs and CRLF', Buffer.from(COMMENTED.replaceAll('\n', '\r\n'))],
    ['a byte-order mark', Buffer.from(`\ufeff${COMMENTED}`)],
    ['UTF-16', Buffer.from(`\ufeff${COMMENTED}`, 'utf16le')],
    ['one line', Buffer.from(JSON.stringify({ servers: { files: FILES, mail: MAIL } }))],
  ])('gives back every byte of a linked config with %s', async (_form, bytes) => {
    const { mcp, path, list, own } = machine({ 'dotfiles/mcp.json': bytes });
    fs.symlinkSync(path('dotfiles/mcp.json'), path(CONFIG));
    expect((await mcp('install claude-code --json')).json().moved).toHaveLength(2);
    expect(await readServers(path(GUARDED), own)).toHaveLength(2);
    expect(fs.readFileSync(path('dotfiles/mcp.json'))).not.toEqual(bytes);
    await mcp('uninstall claude-code');
    expect(fs.readFileSync(path('dotfiles/mcp.json'))).toEqual(bytes);
    expect(fs.lstatSync(path(CONFIG)).isSymbolicLink()).toBe(true);
    expect(list()).not.toContain(GUARDED);
    expect((await mcp('uninstall claude-code --json')).json().changed).toBe(false);
  });

  it('keeps what was edited or added since, and both sides of a clash', async () => {
    const { mcp, json, edit } = machine({ [CONFIG]: { mcpServers: { files: FILES, mail: MAIL } } });
    await mcp('install claude-code');
    edit(GUARDED, ({ mcpServers }) => Object.assign(mcpServers, { files: { command: 'edited' } }));
    edit(CONFIG, ({ mcpServers }) => Object.assign(mcpServers, { mail: { command: 'other' }, added: FILES }));
    expect((await mcp('uninstall claude-code')).stdout).toContain('now "mail-2"');
    expect(json(CONFIG).mcpServers).toEqual({
      files: { command: 'edited' },
      mail: { command: 'other' },
      'mail-2': MAIL,
      added: FILES,
    });
  });

  it('points at the backup when the servers file is gone', async () => {
    const { builtMcp, path, text } = machine({ [CONFIG]: { mcpServers: { files: FILES } } });
    await builtMcp('install claude-code');
    fs.rmSync(path(GUARDED));
    const before = text(CONFIG);
    expect(await builtMcp('uninstall claude-code')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('.bak'),
    });
    expect(text(CONFIG)).toBe(before);
  });
});
