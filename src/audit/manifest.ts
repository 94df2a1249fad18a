import { isIP } from 'node:net';
import { join } from 'node:path';
import { z } from 'zod';
import {
  inputName,
  isFolder,
  jsonErrorOffset,
  lineAt,
  lineFinder,
  pasteArtifactHint,
  readBytes,
  repeatedKey,
  repeatedKeyWarning,
  SIZE_LIMITS,
  tryDecodeText,
  validateFile,
  warn,
  warnAboutKeyVariants,
} from '../util/files/index.ts';
import {
  abbreviate,
  MantletError,
  normalizeInput,
  parseJson,
  sha256,
  UnavailableError,
} from '../util/index.ts';
import type { AgentManifest, AuditEntry } from './record/events.ts';
import { type AddressPolicy, isPublicAddress } from './sandbox/address-policy.ts';
import { getUntrustedUrl, readDownload } from './sandbox/download.ts';
import { parseAllowlistEntry } from './sandbox/egress/allowlist.ts';
import { DownloadError } from './sandbox/errors.ts';
import { parseReference } from './sandbox/images/reference.ts';

export type ManifestEntry = Extract<AuditEntry, { event: 'manifest' }>;

const MAX_BYTES = SIZE_LIMITS.manifest.megabytes * 1e6;
/** A file over `MAX_BYTES` is an invalid manifest. One over this size was probably named by mistake, and is not read. */
const MAX_FILE_MEGABYTES = 10;
const MAX_HOSTS = 100;
const TIMEOUT_SECONDS = 15;
/** A URL's login and query may hold a key, so messages leave them out. */
const LOGIN_AND_QUERY = /(?<=\/\/)[^/]*@|\?.*/gs;
const LOCAL_NAME = /(?:^|\.)(?:localhost|(?:docker|containers)\.internal)$/;

function hostProblem(entry: string, isEndpoint: boolean): string | undefined {
  if (entry.includes('*')) return 'a wildcard is not allowed; list each host';
  const host = /[\s,\p{C}]/u.test(entry) ? undefined : parseAllowlistEntry(entry)?.host;
  if (isEndpoint && !(host && entry.includes('://'))) return 'expected a URL such as https://rpc.example';
  if (!host) return 'expected a host such as api.example or api.example:8443';
  const isLocal = isIP(host) ? !isPublicAddress(host) : LOCAL_NAME.test(host);
  return isLocal ? `${host} is not a public host` : undefined;
}

function hostListSchema(isEndpoint: boolean) {
  const check = (entry: string, context: z.RefinementCtx): void => {
    const message = hostProblem(entry, isEndpoint);
    if (message) context.addIssue({ code: 'custom', message });
  };
  const entrySchema = z.string().trim().max(500).superRefine(check);
  return z.array(entrySchema, 'expected a list, which may be empty').max(MAX_HOSTS);
}

export const agentNameSchema = z
  .string('expected a name')
  .trim()
  .regex(/^[\w-]{1,64}$/, 'expected 1 to 64 ASCII letters, digits, _ or -');

const EXPECTED_IMAGE = 'expected an image such as registry.example/team/agent:1.0';

const manifestSchema = z.strictObject({
  agent_name: agentNameSchema,
  image: z.string(EXPECTED_IMAGE).trim().refine(parseReference, EXPECTED_IMAGE),
  allowed_hosts: hostListSchema(false),
  allowed_rpc_endpoints: hostListSchema(true),
}) satisfies z.ZodType<AgentManifest>;

export function parseManifest(source: string, bytes: Buffer): ManifestEntry {
  const entry = { event: 'manifest', source, sha256: sha256(bytes) } as const;
  const text = tryDecodeText(bytes);
  if (text === undefined) return { ...entry, problem: 'it is not valid UTF-8 text. Save it as UTF-8' };
  const json = parseJson(text);
  // The parser's own message would quote the body, which whoever asked for the audit may not be allowed to read.
  if (!json.ok) {
    const offset = jsonErrorOffset(text, json.error);
    const problem = `it is not JSON, at line ${lineAt(text, offset)}${pasteArtifactHint(text, offset)}`;
    return { ...entry, problem };
  }
  const lineOf = lineFinder(text);
  try {
    const manifest = validateFile(manifestSchema, json.value, { locate: (path) => `line ${lineOf(path)}` });
    // Other tools may read a repeated or misspelled key differently, so these get a warning.
    const name = source.replace(LOGIN_AND_QUERY, '');
    const repeat = repeatedKey(text);
    if (repeat) warn(`${name}:${lineAt(text, repeat.offset)}`, repeatedKeyWarning(repeat.key));
    warnAboutKeyVariants(
      normalizeInput(manifestSchema, json.value).notes,
      (path) => `${name}:${lineOf(path)}`,
    );
    return { ...entry, manifest };
  } catch (error) {
    if (!(error instanceof MantletError)) throw error;
    return { ...entry, problem: abbreviate(error.message.replaceAll('\n', '; '), 1500) };
  }
}

export async function readManifest(file: string): Promise<ManifestEntry> {
  const bytes = await readBytes(file, MAX_FILE_MEGABYTES);
  const source = inputName(file).replace(/.*[/\\]/, '');
  if (bytes.length <= MAX_BYTES) return parseManifest(source, bytes);
  return { event: 'manifest', source, problem: `it is over ${MAX_BYTES / 1000} kB` };
}

/** Throws a `DownloadError` if the download fails. A URL that ends in `#sha256=HEX` pins the content. */
export async function fetchManifest(address: string, policy: AddressPolicy, outer: AbortSignal) {
  const url = URL.parse(address);
  if (!url) throw new DownloadError('its address is not a URL', true);
  // `timeout` must stay referenced until the end. Otherwise Node 20 may collect it, and it would never fire.
  const timeout = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  const signal = AbortSignal.any([outer, timeout]);
  try {
    const response = await getUntrustedUrl(url, { policy, signal, headers: { accept: 'application/json' } });
    if (response.statusCode !== 200) {
      response.destroy();
      throw new DownloadError(`${url.host} answered ${response.statusCode}`);
    }
    const entry = parseManifest(address, await readDownload(response, MAX_BYTES));
    const pin = /^#sha256=(.*)/i.exec(url.hash)?.[1]?.toLowerCase() ?? entry.sha256;
    if (pin === entry.sha256) return entry;
    return { ...entry, manifest: undefined, problem: 'it does not have the SHA-256 that its address pins' };
  } catch (error) {
    outer.throwIfAborted();
    const isSlow = timeout.aborted && error instanceof DownloadError;
    throw isSlow ? new DownloadError(`${url.host} did not send it within ${TIMEOUT_SECONDS} s`) : error;
  }
}

/** Reads the manifest that the user named: a file, a folder that has one, or a URL, which may be a private one. */
export async function loadManifest(location: string, policy: AddressPolicy, signal: AbortSignal) {
  if (!/^https?:\/\//i.test(location))
    return readManifest(isFolder(location) ? join(location, 'manifest.json') : location);
  // The URL's login and query are not recorded, since they may hold a key.
  const source = location.replace(/\/\/[^/]*@/, '//').replace(/\?[^#]*/, '');
  try {
    return { ...(await fetchManifest(location, { ...policy, allowPrivate: true }, signal)), source };
  } catch (error) {
    if (!(error instanceof DownloadError)) throw error;
    if (error.isPermanent) return { event: 'manifest', source, problem: error.message } as const;
    const hint = 'Check its URL, or give a file.';
    throw new UnavailableError(`Could not fetch the manifest: ${error.message}.`, { hint });
  }
}
