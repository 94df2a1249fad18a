import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';

export const installed = (path: string): string => resolve('test/clients/others/node_modules', path);

export const MCP_SERVER = {
  command: process.execPath,
  args: [resolve('test/clients/others/support/mcp-server.mjs')],
};

export function writeJson(file: string, value: object): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(value));
}
