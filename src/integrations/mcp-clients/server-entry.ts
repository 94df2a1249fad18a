import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { getNodeValue } from 'jsonc-parser';
import { z } from 'zod';
import { type Environment, readEnvFile, validateFile } from '../../util/files/index.ts';
import { MantletError, sameName, validate } from '../../util/index.ts';
import { type Jsonc, nodeAt, type Property, placeOf, propertiesOf } from '../client-settings/jsonc.ts';
import { expand, workspaceOf } from './variables.ts';

export type StartableEntry =
  | {
      kind: 'stdio';
      name: string;
      command: string;
      args: string[];
      env: Record<string, string>;
      cwd?: string;
    }
  | { kind: 'http'; name: string; url: string; headers: Record<string, string> };

// People write a port or a switch without quotes.
const word = z.union([z.string(), z.number(), z.boolean()], 'expected text').transform(String);

const entrySchema = z.looseObject({
  type: z.string().trim().toLowerCase().nullish(),
  command: z.string().trim().nullish(),
  args: z.array(word).nullish(),
  env: z.record(z.string(), word.nullable()).nullish(),
  envFile: z.string().nullish(),
  cwd: z.string().nullish(),
  url: z.string().trim().nullish(),
  headers: z.record(z.string(), word.nullable()).nullish(),
  disabled: z.boolean().nullish(),
});

/** An entry as it is written, before any variable is expanded. */
export type WrittenEntry = z.output<typeof entrySchema>;

const SHAPE = 'A server is {"command": "…", "args": ["…"]} or {"url": "https://…"}.';

function locate(document: Jsonc, { name, node, value }: Property, key?: PropertyKey): string {
  const inner =
    key === undefined
      ? undefined
      : (nodeAt(document, [String(key)], value) ??
        propertiesOf(value).find((each) => sameName(each.name, key))?.value);
  return `${placeOf(document, inner ?? node)}: server "${name}"`;
}

function entryOf(document: Jsonc, server: Property, check: typeof validate): WrittenEntry {
  return check(entrySchema, getNodeValue(server.value), {
    locate: ([key]) => locate(document, server, key),
    hint: SHAPE,
  });
}

/** As its client reads it, to whom a key that is spelt otherwise means nothing. */
export function writtenEntry(document: Jsonc, server: Property): WrittenEntry {
  return entryOf(document, server, validate);
}

/** As the proxy reads it. */
export function servedEntry(document: Jsonc, server: Property): WrittenEntry {
  return entryOf(document, server, validateFile);
}

export function isSwitchedOff({ disabled, enabled }: Record<string, unknown>): boolean {
  return disabled === true || enabled === false;
}

/** The rest of such an entry need not be valid. */
export function isDisabled(document: Jsonc, server: Property): boolean {
  return isSwitchedOff(getNodeValue(server.value) ?? {}) || isSwitchedOff(servedEntry(document, server));
}

export function isRemote({ type, command }: WrittenEntry): boolean {
  return type ? type !== 'stdio' : !command;
}

/** Why the proxy cannot serve an entry, whatever the environment. */
export function unsupported(entry: WrittenEntry): { problem: string; fix: string } | undefined {
  const { type, command, args, env, envFile, cwd, url, headers } = entry;
  if (type && !/^(?:stdio|(?:streamable[-_]?)?http)$/.test(type)) {
    return {
      problem: `its type is "${type}", and the proxy speaks only stdio and Streamable HTTP`,
      fix: 'Give it "type": "http" and the URL of its Streamable HTTP endpoint, which often ends in /mcp.',
    };
  }
  if (!(isRemote(entry) ? url : command)) {
    const missing = type ? (isRemote(entry) ? '"url"' : '"command"') : '"command" or "url"';
    return { problem: `it has no ${missing}`, fix: SHAPE };
  }
  const written = JSON.stringify([command, args, env, envFile, cwd, url, headers]);
  if (/(?<!\\)(?:\\\\)*\\u0000/.test(written)) {
    return { problem: 'it holds a NUL character, which no program can be given', fix: 'Remove the \\u0000.' };
  }
  const asked = /\$\{(input|command|config):/.exec(written);
  if (!asked) return undefined;
  return {
    problem: `it uses \${${asked[1]}:…}, which only the editor can fill in`,
    fix: `Use \${env:NAME} instead.`,
  };
}

async function variablesOf(file: string, place: string): Promise<Record<string, string>> {
  if (existsSync(file))
    return Object.fromEntries((await readEnvFile(file)).map(({ name, value }) => [name, value]));
  throw new MantletError(`${place}: its envFile does not exist.`, {
    hint: 'Create it, or correct the path. A relative path starts at the project.',
  });
}

/** Checks an entry and expands its variables. No message quotes a value, since any may be a secret. */
export async function resolveEntry(
  document: Jsonc,
  server: Property,
  environment: Environment,
): Promise<StartableEntry> {
  const { file } = document;
  const { name } = server;
  const entry = servedEntry(document, server);
  const at = (key?: string): string => locate(document, server, key);
  const obstacle = unsupported(entry);
  if (obstacle) throw new MantletError(`${at()}: ${obstacle.problem}.`, { hint: obstacle.fix });

  const fill = (key: string, text: string, own?: Environment): string =>
    expand(text, { file, environment, place: at(key), own });
  const fillAll = (key: 'env' | 'headers'): Record<string, string> =>
    Object.fromEntries(
      Object.entries(entry[key] ?? {}).flatMap(([each, text]) =>
        text === null ? [] : [[each, fill(key, text)]],
      ),
    );
  const fillPath = (key: string, path: string): string => resolve(workspaceOf(file), fill(key, path));

  if (isRemote(entry)) {
    const url = fill('url', entry.url ?? '');
    if (/^https?:\/\//i.test(url) && URL.canParse(url))
      return { kind: 'http', name, url, headers: fillAll('headers') };
    throw new MantletError(`${at('url')}: its url is not an http:// or https:// address.`, {
      hint: 'Give the whole URL of its Streamable HTTP endpoint. The proxy does not speak WebSocket.',
    });
  }
  const env = {
    ...(entry.envFile && (await variablesOf(fillPath('envFile', entry.envFile), at('envFile')))),
    ...fillAll('env'),
  };
  return {
    kind: 'stdio',
    name,
    command: fill('command', entry.command ?? ''),
    args: (entry.args ?? []).map((arg) => fill('args', arg, env)),
    env,
    ...(entry.cwd && { cwd: fillPath('cwd', entry.cwd) }),
  };
}
