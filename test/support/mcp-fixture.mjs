// A mock MCP server on the official SDK. It appends each call that reaches it to the file in CALLS.
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import * as types from '@modelcontextprotocol/sdk/types.js';

const text = (value) => ({ content: [{ type: 'text', text: value }] });
const never = () => new Promise(() => {});

/** `extra()` gives further tools, and what the resources and prompts say. */
export function createFixture({ name = 'fixture', record, extra = () => ({}) }) {
  const capabilities = {
    tools: {},
    resources: { subscribe: true },
    prompts: {},
    completions: {},
    logging: {},
  };
  const server = new Server({ name, version: '1.0.0' }, { capabilities, instructions: extra().instructions });

  const tools = {
    send_email: () => text('Sent.'),
    get_echo: ({ result }) => result,
    get_error: ({ message }) => Promise.reject(new Error(message)),
    get_environment: () => text(JSON.stringify({ pid: process.pid, names: Object.keys(process.env) })),
    async get_progress(_args, { sendNotification, _meta }) {
      for (const progress of [1, 2])
        await sendNotification({
          method: 'notifications/progress',
          params: { progressToken: _meta.progressToken, progress, total: 2, message: `step ${progress}` },
        });
      // The official client drops progress that arrives in one piece with the result.
      await new Promise((done) => setTimeout(done, 100));
      return text('done');
    },
    get_nothing(_args, { signal }) {
      signal.addEventListener('abort', () => record({ cancelled: true }));
      return never();
    },
    get_sample: async ({ prompt, includeContext }) => {
      const messages = [{ role: 'user', content: { type: 'text', text: prompt } }];
      return text((await server.createMessage({ messages, maxTokens: 10, includeContext })).content.text);
    },
    get_roots: async () => text(JSON.stringify((await server.listRoots()).roots)),
    async get_notices() {
      await server.sendLoggingMessage({ level: 'info', data: 'a log line' });
      await server.sendToolListChanged();
      return text('done');
    },
    get_exit: () => process.exit(7),
    get_garbage({ line }, { requestId }) {
      process.stdout.write(`${line.replace('ID', requestId)}\n`);
      return never();
    },
    get_large: ({ megabytes }) => text('x'.repeat(megabytes * 1e6)),
    get_stubborn() {
      const stay = 'process.on("SIGTERM", () => {}); setInterval(() => {}, 1000)';
      const child = spawn(process.execPath, ['-e', stay], { stdio: 'ignore' });
      process.on('SIGTERM', () => {});
      setInterval(() => {}, 1000);
      return text(JSON.stringify([process.pid, child.pid]));
    },
  };

  const on = (schema, handler) => server.setRequestHandler(schema, handler);
  on(types.ListToolsRequestSchema, ({ params }) => {
    const own = Object.keys(tools).map((tool) => ({ name: tool }));
    const page = params?.cursor ? (extra().tools ?? []) : own;
    return {
      tools: page.map((tool) => ({ inputSchema: { type: 'object' }, ...tool })),
      nextCursor: params?.cursor ? undefined : 'more',
    };
  });
  on(types.CallToolRequestSchema, ({ params }, context) => {
    record({ tool: params.name, args: params.arguments });
    return (tools[params.name] ?? (() => text('Done.')))(params.arguments ?? {}, context);
  });
  on(types.ListResourcesRequestSchema, ({ params }) =>
    params?.cursor
      ? { resources: [{ uri: `${name}://second`, name: 'second' }] }
      : { resources: [{ uri: `${name}://first`, name: 'first' }], nextCursor: 'more' },
  );
  on(types.ListResourceTemplatesRequestSchema, () => ({
    resourceTemplates: [{ uriTemplate: `${name}://{id}`, name: 'any' }],
  }));
  on(types.ReadResourceRequestSchema, ({ params: { uri } }) => {
    record({ uri });
    return { contents: [{ uri, text: extra().says ?? `from ${name}` }] };
  });
  on(types.SubscribeRequestSchema, async ({ params: { uri } }) =>
    server.sendResourceUpdated({ uri }).then(() => ({})),
  );
  on(types.ListPromptsRequestSchema, () => ({ prompts: [{ name: 'review' }, { name: `${name}_only` }] }));
  on(types.GetPromptRequestSchema, ({ params }) => ({
    messages: [
      { role: 'user', content: { type: 'text', text: extra().says ?? `${params.name} of ${name}` } },
    ],
  }));
  on(types.CompleteRequestSchema, ({ params }) => ({
    completion: { values: [`${name} ${params.ref.name}`] },
  }));
  return server;
}

/** The options for a mock whose calls and extras are in the files that these variables name. */
export function fixtureOptions({ NAME, CALLS, EXTRA }, folder = '.') {
  const extraFile = EXTRA && resolve(folder, EXTRA);
  return {
    name: NAME,
    record: (call) => CALLS && appendFileSync(resolve(folder, CALLS), `${JSON.stringify(call)}\n`),
    extra: () => (extraFile && existsSync(extraFile) ? JSON.parse(readFileSync(extraFile, 'utf8')) : {}),
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  await createFixture(fixtureOptions(process.env)).connect(new StdioServerTransport());
