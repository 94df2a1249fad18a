import { mergeExactJson, recordOrEmpty, restoreExactNumbers } from '../../../util/index.ts';
import type { JsonNode } from '../../message-formats/index.ts';

/**
 * The revision of MCP that has no handshake. The proxy works in the terms of the earlier revisions and translates at
 * its edges, so a client and a server need not speak the same one.
 */
export const STATELESS_VERSION = '2026-07-28';
export const LAST_HANDSHAKE_VERSION = '2025-11-25';

/** The protocol's own keys in `_meta`. */
export const META = {
  version: 'io.modelcontextprotocol/protocolVersion',
  capabilities: 'io.modelcontextprotocol/clientCapabilities',
  clientInfo: 'io.modelcontextprotocol/clientInfo',
  logLevel: 'io.modelcontextprotocol/logLevel',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
  subscription: 'io.modelcontextprotocol/subscriptionId',
} as const;

/** The client's requests that the guard checks before they are sent on. */
export const GUARDED_METHODS = ['tools/call', 'resources/read'];

/** The stateless requests whose result may be a list of questions for the client. */
export const MULTI_ROUND_METHODS = [...GUARDED_METHODS, 'prompts/get'];

/** Each notification of a changed list, with the field of `subscriptions/listen` that asks for it. */
export const LIST_CHANGES = new Map([
  ['notifications/tools/list_changed', 'toolsListChanged'],
  ['notifications/prompts/list_changed', 'promptsListChanged'],
  ['notifications/resources/list_changed', 'resourcesListChanged'],
]);

/** Forbids caching, because a result that the client reads from its cache would not taint a new session. */
export const NO_CACHING = { ttlMs: 0, cacheScope: 'private' };

export function metaOf({ _meta }: JsonNode): JsonNode {
  return recordOrEmpty(_meta);
}

export function isStateless(params: JsonNode): boolean {
  return metaOf(params)[META.version] !== undefined;
}

export function withMeta(message: JsonNode, fields: JsonNode): JsonNode {
  return mergeExactJson(message, { _meta: mergeExactJson(metaOf(message), fields) });
}

export function withoutMeta(message: JsonNode, keys: readonly string[]): JsonNode {
  const all = Object.entries(metaOf(message));
  const kept = all.filter(([key]) => !keys.includes(key));
  if (kept.length === all.length) return message;
  const { _meta, ...rest } = message;
  return restoreExactNumbers(message, kept.length > 0 ? { ...rest, _meta: Object.fromEntries(kept) } : rest);
}

/** Merges the fields of several messages. Where two have the same field, the first wins. */
export function joinFields(messages: JsonNode[]): JsonNode {
  return messages.reduceRight<JsonNode>(mergeExactJson, {});
}
