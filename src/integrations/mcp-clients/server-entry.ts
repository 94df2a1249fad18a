import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { getNodeValue } from 'jsonc-parser';
import { z } from 'zod';
import { type Environment, readEnvFile, validateFile } from '../../util/files/index.ts';
import { MantletError, sameName, type validate } from '../../util/index.ts';
import type { JsoncProperty } from '../client-settings/index.ts';
import type { ProxiedServer } from '../mcp/index.ts';
import { expandVariables, projectFolderOf } from './variables.ts';

// People write a port or a boolean without quotes.
const textSchema = z.union([z.string(), z.number(), z.boolean()], 'expected text').transform(String);

const entrySchema = z.looseObject({
  type: z.string().trim().toLowerCase().nullish(),
  command: z.string().trim().nullish(),
  args: z.array(textSchema).nullish(),
  env: z.record(z.string(), textSchema.nullable()).nullish(),
  envFile: z.string().nullish(),
  cwd: z.string().nullish(),
  url: z.string().trim().nullish(),
  headers: z.record(z.string(), textSchema.nullable()).nullish(),
  disabled: z.boolean().nullish(),
});

/** A server's entry as it is written, before any variable is expanded. */
export type ServerEntry = z.output<typeof entrySchema>;

/** Why a server cannot go behind the proxy, and what the user can do about it. */
export interface MoveBlocker {
  problem: string;
  fix: string;
}

const SHAPE_HINT = 'A server is {"command": "…", "args": ["…"]} or {"url": "https://…"}.';

/** Starts an error message about a server, at the line of `key` if its entry has that key. */
function locate({ document, name, node, value }: JsoncProperty, key?: PropertyKey): string {
  const similar = document.properties(value).find((field) => key !== undefined && sameName(field.name, key));
  return `${document.locate(document.valueAt(value, key) ?? similar?.value ?? node)}: server "${name}"`;
}

/** By default keys may be in any letter case, as the proxy reads them. With `validate` they are read as a client does. */
export function parseServerEntry(server: JsoncProperty, check: typeof validate = validateFile): ServerEntry {
  const value = getNodeValue(server.value);
  return check(entrySchema, value, { locate: ([key]) => locate(server, key), hint: SHAPE_HINT });
}

export function isEntryDisabled({ disabled, enabled }: Record<string, unknown>): boolean {
  return disabled === true || enabled === false;
}

export function isRemoteEntry({ type, command }: ServerEntry): boolean {
  return type ? type !== 'stdio' : !command;
}

/** Says why the proxy cannot serve an entry, whatever the environment. */
export function whyUnsupported(entry: ServerEntry): MoveBlocker | undefined {
  const { type, command, args, env, envFile, cwd, url, headers } = entry;
  if (type && !/^(?:stdio|(?:streamable[-_]?)?http)$/.test(type)) {
    return {
      problem: `its type is "${type}", and the proxy supports only stdio and Streamable HTTP`,
      fix: 'Give it "type": "http" and the URL of its Streamable HTTP endpoint, which often ends in /mcp.',
    };
  }
  const required = isRemoteEntry(entry) ? 'url' : 'command';
  if (!entry[required])
    return { problem: `it has no ${type ? `"${required}"` : '"command" or "url"'}`, fix: SHAPE_HINT };
  const json = JSON.stringify([command, args, env, envFile, cwd, url, headers]);
  if (/(?<!\\)(?:\\\\)*\\u0000/.test(json))
    return { problem: 'it holds a NUL character, which no program can be given', fix: 'Remove the \\u0000.' };
  const kind = /\$\{(input|command|config):/.exec(json)?.[1];
  const fix = `Use \${env:NAME} instead.`;
  return kind ? { problem: `it uses \${${kind}:…}, which only the editor can fill in`, fix } : undefined;
}

/** Checks an entry and expands its variables. No message quotes a value, since any may be a secret. */
export async function resolveServerEntry(
  server: JsoncProperty,
  environment: Environment,
): Promise<ProxiedServer> {
  const { name } = server;
  const { file } = server.document;
  const entry = parseServerEntry(server);
  const errorAt = (key: string | undefined, problem: string, hint: string): MantletError =>
    new MantletError(`${locate(server, key)}: ${problem}.`, { hint });
  const blocker = whyUnsupported(entry);
  if (blocker) throw errorAt(undefined, blocker.problem, blocker.fix);

  const expand = (key: string, text = entry[key] as string, own?: Environment): string =>
    expandVariables(text, { file, environment, location: locate(server, key), own });
  const expandAll = (key: 'env' | 'headers'): [string, string][] =>
    Object.entries(entry[key] ?? {}).flatMap(([field, text]) =>
      text === null ? [] : [[field, expand(key, text)]],
    );
  const pathAt = (key: 'envFile' | 'cwd') =>
    entry[key] ? resolve(projectFolderOf(file), expand(key)) : undefined;

  if (isRemoteEntry(entry)) {
    const url = expand('url');
    if (/^https?:\/\//i.test(url) && URL.canParse(url))
      return { kind: 'http', name, url, headers: Object.fromEntries(expandAll('headers')) };
    const hint = 'Give the whole URL of its Streamable HTTP endpoint. The proxy does not support WebSocket.';
    throw errorAt('url', 'its url is not an http:// or https:// address', hint);
  }
  const envFile = pathAt('envFile');
  if (envFile && !existsSync(envFile)) {
    const hint = 'Create it, or correct the path. A relative path starts at the project.';
    throw errorAt('envFile', 'its envFile does not exist', hint);
  }
  const fromFile = envFile ? (await readEnvFile(envFile)).map(({ name, value }) => [name, value]) : [];
  const env = Object.fromEntries([...fromFile, ...expandAll('env')]);
  const command = expand('command');
  const args = (entry.args ?? []).map((arg) => expand('args', arg, env));
  return { kind: 'stdio', name, command, args, env, cwd: pathAt('cwd') };
}
