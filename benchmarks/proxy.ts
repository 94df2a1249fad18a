// The official client and filesystem server, with and without the proxy between them.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { CLI, near, reportAdded, ticket } from './live-fixtures.ts';
import { heading, medians } from './measure.ts';

const ROUNDS = 500;
const WARM_UPS = 100;
const cwd = realpathSync(mkdtempSync(join(tmpdir(), 'mantlet-bench-')));
const work = join(cwd, 'work');
const server = [near('../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js'), work];
const pathOf = (number: number): string => join(work, `ticket-${number}.txt`);

async function connect(args: string[]): Promise<Client> {
  const client = new Client({ name: 'bench', version: '1.0.0' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, stderr: 'ignore' }));
  await client.listTools();
  return client;
}

function calls(client: Client, name: string, more: object = {}): () => Promise<void> {
  let number = 0;
  return async () => {
    const result = await client.callTool({ name, arguments: { path: pathOf(number++), ...more } });
    if (result.isError) throw new Error(JSON.stringify(result.content));
  };
}

mkdirSync(work);
for (let number = 0; number < ROUNDS + WARM_UPS; number++) writeFileSync(pathOf(number), ticket(number));
const [guarded, direct] = [
  await connect([CLI, 'mcp', '--', process.execPath, ...server]),
  await connect(server),
];
try {
  heading('The MCP proxy, in one long session');
  for (const [label, name, more] of [
    ['Added to a read of 1 KB', 'read_text_file', {}],
    ['Added to a write, after 600 reads', 'write_file', { content: 'The printer has been repaired.' }],
  ] as const) {
    reportAdded(
      label,
      await medians(ROUNDS, calls(guarded, name, more), calls(direct, name, more), WARM_UPS),
    );
  }
} finally {
  await Promise.all([guarded.close(), direct.close()]);
  rmSync(cwd, { recursive: true });
}
