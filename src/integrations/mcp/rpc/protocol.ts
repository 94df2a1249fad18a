import { isRecord, mergeWire } from '../../../util/index.ts';
import type { Node } from '../../message-formats/index.ts';
import { likeGiven } from '../exact-fields.ts';

/** The protocol's own keys in `_meta`. */
export const META = {
  version: 'io.modelcontextprotocol/protocolVersion',
  capabilities: 'io.modelcontextprotocol/clientCapabilities',
  clientInfo: 'io.modelcontextprotocol/clientInfo',
  logLevel: 'io.modelcontextprotocol/logLevel',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
  subscription: 'io.modelcontextprotocol/subscriptionId',
} as const;

export function metaOf({ _meta }: Node): Node {
  return isRecord(_meta) ? _meta : {};
}

export function withMeta(message: Node, more: Node): Node {
  return mergeWire(message, { _meta: mergeWire(metaOf(message), more) });
}

export function withoutMeta(message: Node, keys: readonly string[]): Node {
  const all = Object.entries(metaOf(message));
  const kept = all.filter(([key]) => !keys.includes(key));
  if (kept.length === all.length) return message;
  const { _meta, ...rest } = message;
  return likeGiven(message, kept.length > 0 ? { ...rest, _meta: Object.fromEntries(kept) } : rest);
}
