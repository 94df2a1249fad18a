import type { Node } from '../../message-formats/index.ts';
import { META, metaOf } from '../rpc/protocol.ts';

/**
 * The revision of MCP that has no handshake. The proxy works in the terms of the earlier ones, and translates at its
 * edges, so that a client and a server need not speak the same.
 */
export const STATELESS_VERSION = '2026-07-28';
export const LAST_HANDSHAKE_VERSION = '2025-11-25';

/** What each request of that revision has in its `_meta`, in place of a handshake. */
export const REQUEST_ENVELOPE = [META.version, META.capabilities, META.clientInfo, META.logLevel];

/** The requests whose answer may be a list of questions for the client. */
export const CARRIES_QUESTIONS = /^(?:tools\/call|prompts\/get|resources\/read)$/;

/** Notifications, and the field of `subscriptions/listen` that asks for each. */
export const LIST_CHANGES = new Map([
  ['notifications/tools/list_changed', 'toolsListChanged'],
  ['notifications/prompts/list_changed', 'promptsListChanged'],
  ['notifications/resources/list_changed', 'resourcesListChanged'],
]);

export function isStateless(params: Node): boolean {
  return metaOf(params)[META.version] !== undefined;
}
