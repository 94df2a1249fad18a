import { isIP } from 'node:net';
import { z } from 'zod';
import {
  lineAt,
  lineFinder,
  nameOf,
  offsetOfMistake,
  pastedCause,
  readBytes,
  repeatDoubt,
  repeatedKey,
  SIZE_LIMITS,
  tryDecodeText,
  validateFile,
  warn,
  warnOfKeys,
} from '../util/files/index.ts';
import { abbreviate, MantletError, parseJson, sha256, tidy } from '../util/index.ts';
import type { AgentManifest, AuditEntry } from './record/audit-trace.ts';
import { parseDeclared } from './sandbox/egress/allowance.ts';
import { guardedGet, readAtMost } from './sandbox/download.ts';
import { parseReference } from './sandbox/images/reference.ts';
import { isPublic, type Reach } from './sandbox/address-policy.ts';
import { SourceError } from './sandbox/errors.ts';

export type ManifestEntry = Extract<AuditEntry, { event: 'manifest' }>;

const MOST_BYTES = SIZE_LIMITS.manifest.megabytes * 1e6;
/** A file between the two sizes is an invalid manifest. A larger one was named by mistake. */
const MOST_MEGABYTES_READ = 10;
const MOST_ENTRIES = 100;
const SECONDS = 15;
/** Either may hold a key. */
const LOGIN_AND_QUERY = /(?<=\/\/)[^/]*@|\?.*/gs;
const LOCAL_NAME = /(?:^|\.)(?:localhost|(?:docker|containers)\.internal)$/;

function hostProblem(entry: string, isEndpoint: boolean): string | undefined {
  if (entry.includes('*')) return 'a wildcard is not allowed; list each host';
  const host = /[\s,\p{C}]/u.test(entry) ? undefined : parseDeclared(entry)?.host;
  if (isEndpoint && !(host && entry.includes('://')))
    return 'expected an address such as https://rpc.example';
  if (!host) return 'expected a host such as api.example or api.example:8443';
  return (isIP(host) ? !isPublic(host) : LOCAL_NAME.test(host)) ? `${host} is not a public host` : undefined;
}

const hostsSchema = (isEndpoint: boolean) =>
  z
    .array(
      z
        .string()
        .trim()
        .max(500)
        .superRefine((entry, context) => {
          const message = hostProblem(entry, isEndpoint);
          if (message) context.addIssue({ code: 'custom', message });
        }),
      'expected a list, which may be empty',
    )
    .max(MOST_ENTRIES);

export const agentNameSchema = z
  .string('expected a name')
  .trim()
  .regex(/^[\w-]{1,64}$/, 'expected 1 to 64 ASCII letters, digits, _ or -');

const AN_IMAGE = 'expected an image such as registry.example/team/agent:1.0';

const manifestSchema = z.strictObject({
  agent_name: agentNameSchema,
  image: z.string(AN_IMAGE).trim().refine(parseReference, AN_IMAGE),
  allowed_hosts: hostsSchema(false),
  allowed_rpc_endpoints: hostsSchema(true),
}) satisfies z.ZodType<AgentManifest>;

export function manifestIn(source: string, bytes: Buffer): ManifestEntry {
  const entry = { event: 'manifest', source, sha256: sha256(bytes) } as const;
  const text = tryDecodeText(bytes);
  if (text === undefined) return { ...entry, problem: 'it is not valid UTF-8 text. Save it as UTF-8' };
  const json = parseJson(text);
  // The parser's message would quote a body that may not be the asker's to read.
  if (!json.ok) {
    const offset = offsetOfMistake(text, json.error);
    return {
      ...entry,
      problem: `it is not JSON, at line ${lineAt(text, offset)}${pastedCause(text, offset)}`,
    };
  }
  const lineOf = lineFinder(text);
  try {
    const manifest = validateFile(manifestSchema, json.value, { locate: (path) => `line ${lineOf(path)}` });
    // Whoever else reads a manifest may not read it so.
    const name = source.replace(LOGIN_AND_QUERY, '');
    const repeat = repeatedKey(text);
    if (repeat) warn(`${name}:${lineAt(text, repeat.offset)}`, repeatDoubt(repeat.key));
    warnOfKeys(tidy(manifestSchema, json.value).notes, (path) => `${name}:${lineOf(path)}`);
    return { ...entry, manifest };
  } catch (error) {
    if (!(error instanceof MantletError)) throw error;
    return { ...entry, problem: abbreviate(error.message.replaceAll('\n', '; '), 1500) };
  }
}

export async function readManifest(file: string): Promise<ManifestEntry> {
  const bytes = await readBytes(file, MOST_MEGABYTES_READ);
  const source = nameOf(file).replace(/.*[/\\]/, '');
  if (bytes.length <= MOST_BYTES) return manifestIn(source, bytes);
  return { event: 'manifest', source, problem: `it is over ${MOST_BYTES / 1000} kB` };
}

/** Throws a SourceError if it cannot be had. An address that ends in `#sha256=HEX` pins the content. */
export async function fetchManifest(
  address: string,
  reach: Reach,
  outer: AbortSignal,
): Promise<ManifestEntry> {
  const url = URL.parse(address);
  if (!url) throw new SourceError('its address is not a URL', true);
  const signal = AbortSignal.any([outer, AbortSignal.timeout(SECONDS * 1000)]);
  try {
    const response = await guardedGet(url, { reach, signal, headers: { accept: 'application/json' } });
    if (response.statusCode !== 200) {
      response.destroy();
      throw new SourceError(`${url.host} answered ${response.statusCode}`);
    }
    const entry = manifestIn(address, await readAtMost(response, MOST_BYTES));
    const pin = /^#sha256=(.*)/i.exec(url.hash)?.[1]?.toLowerCase() ?? entry.sha256;
    if (pin === entry.sha256) return entry;
    return { ...entry, manifest: undefined, problem: 'it does not have the SHA-256 that its address pins' };
  } finally {
    outer.throwIfAborted();
  }
}
