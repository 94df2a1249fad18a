import { isRecord } from '../../../core/json.ts';
import type { Node } from '../../wire-node.ts';

/**
 * The revision of MCP that has no handshake. The proxy works in the terms of the earlier ones, and translates at its
 * edges, so that a client and a server need not speak the same.
 */
export const STATELESS_VERSION = '2026-07-28';
export const LAST_HANDSHAKE_VERSION = '2025-11-25';

export const META = {
  version: 'io.modelcontextprotocol/protocolVersion',
  capabilities: 'io.modelcontextprotocol/clientCapabilities',
  clientInfo: 'io.modelcontextprotocol/clientInfo',
  logLevel: 'io.modelcontextprotocol/logLevel',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
  subscription: 'io.modelcontextprotocol/subscriptionId',
} as const;

/** Notifications, and the field of `subscriptions/listen` that asks for each. */
export const LIST_CHANGES = new Map([
  ['notifications/tools/list_changed', 'toolsListChanged'],
  ['notifications/prompts/list_changed', 'promptsListChanged'],
  ['notifications/resources/list_changed', 'resourcesListChanged'],
]);

export function metaOf({ _meta }: Node): Node {
  return isRecord(_meta) ? _meta : {};
}

export function withMeta(message: Node, more: Node): Node {
  return { ...message, _meta: { ...metaOf(message), ...more } };
}

const OWN_KEYS: readonly string[] = Object.values(META);

/** A request's parameters, a result or a notification, as an earlier revision has it. */
export function withoutEnvelope(message: Node): Node {
  const {
    _meta,
    resultType: _type,
    ttlMs: _ttl,
    cacheScope: _scope,
    requestState: _state,
    inputResponses: _answers,
    ...rest
  } = message;
  const kept = Object.entries(metaOf(message)).filter(([key]) => !OWN_KEYS.includes(key));
  return kept.length > 0 ? { ...rest, _meta: Object.fromEntries(kept) } : rest;
}
