import { existsSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { CLI, runMantlet } from './mantlet.ts';
import { scratchFolder } from './scratch.ts';

export const FIXTURE = resolve('test/support/mcp-fixture.mjs');
const FILESYSTEM = resolve('node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');

export const textOf = (result) => result.content.map((block) => block.text).join('\n');

export function isRunning(pid) {
  try {
    // Where nothing reaps orphans, an ended process stays listed as a zombie.
    process.kill(pid, 0);
    return !existsSync('/proc') || !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** Connects the official client. `handlers` answer the proxy's requests by method, and declare the capabilities. */
export async function mcpClient(transport, { handlers = {}, options = {} } = {}) {
  const capabilities = Object.fromEntries(Object.keys(handlers).map((method) => [method.split('/')[0], {}]));
  const client = new Client({ name: 'test', version: '1.0.0' }, { capabilities, ...options });
  for (const [method, handler] of Object.entries(handlers)) client.setRequestHandler(method, handler);
  const notifications = [];
  client.fallbackNotificationHandler = async (notification) => void notifications.push(notification);
  onTestFinished(() => client.close());
  await client.connect(transport);
  const call = (name, args = {}, more = undefined) => client.callTool({ name, arguments: args }, more);
  return { client, call, notifications };
}

/** A folder with a servers file. `files` is the official filesystem server on `work/`; any other name is the mock. */
export function mcpProject(servers, files = {}) {
  const cwd = realpathSync(scratchFolder({ 'work/.keep': '', ...files }));
  const entryOf = (name) =>
    name === 'files'
      ? { command: process.execPath, args: [FILESYSTEM, join(cwd, 'work')] }
      : {
          command: process.execPath,
          args: [FIXTURE],
          env: { NAME: name, CALLS: `${name}.calls`, EXTRA: `${name}.json` },
        };
  const entries = servers.map((server) => (typeof server === 'string' ? [server, entryOf(server)] : server));
  writeFileSync(join(cwd, 'servers.json'), JSON.stringify({ mcpServers: Object.fromEntries(entries) }));
  const write = (name, content) => writeFileSync(join(cwd, name), JSON.stringify(content));
  const mantlet = (command, env = {}) => runMantlet(command, { cwd, env });

  async function connect({ flags = ['--servers', 'servers.json'], env = {}, ...clientOptions } = {}) {
    const transport = new StdioClientTransport({
      command: process.execPath,
      args: [CLI, 'mcp', ...flags],
      cwd,
      env,
      stderr: 'pipe',
    });
    let log = '';
    transport.stderr.on('data', (chunk) => (log += chunk));
    const { client, call, notifications } = await mcpClient(transport, clientOptions);
    const kill = () =>
      new Promise((resolve) => {
        client.onclose = resolve;
        process.kill(transport.pid, 'SIGKILL');
      });
    return { client, call, kill, notifications, log: () => log };
  }

  return {
    cwd,
    connect,
    write,
    mantlet,
    path: (name) => join(cwd, 'work', name),
    pending: async () => linesOf((await mantlet('approvals --json')).stdout),
    /** What has reached a mock server. */
    reached: (name) =>
      existsSync(join(cwd, `${name}.calls`)) ? linesOf(readFileSync(join(cwd, `${name}.calls`), 'utf8')) : [],
  };
}

export function linesOf(text) {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
