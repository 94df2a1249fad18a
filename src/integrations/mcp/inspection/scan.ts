// Inspection of what is not a result for the model. It taints the session only if the guard flags it.
import { ARGUMENT_LIMITS } from '../../../guard/index.ts';
import {
  exceededLimit,
  isRecord,
  LongInteger,
  mergeExactJson,
  restoreExactNumbers,
} from '../../../util/index.ts';
import type { JsonNode } from '../../message-formats/index.ts';
import type { ProxySession } from '../proxy-session.ts';
import { RemoteError, RpcError } from '../rpc/errors.ts';

/** A key of this form is taken to be a field's name. Any other key may be a sentence. */
export const FIELD_NAME = /^[\w.$/-]{0,48}$/;
const TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)?$/;
const DESCRIPTION_LIMITS = { ...ARGUMENT_LIMITS, characters: 900_000, depth: 56 };

/** Whether a value holds anything but numbers, booleans, times and field names. */
function hasText(root: unknown): boolean {
  const values = [root];
  for (const value of values) {
    if (typeof value === 'string' && value !== '' && !TIME.test(value)) return true;
    if (typeof value !== 'object' || value === null || value instanceof LongInteger) continue;
    for (const [key, inner] of Object.entries(value)) {
      if (!FIELD_NAME.test(key)) return true;
      values.push(inner);
    }
  }
  return false;
}

/** Splits a message into the fields whose keys match, and the rest. */
export function splitFields(message: JsonNode, matches: (key: string) => boolean): [JsonNode, JsonNode] {
  const part = (isMatch: boolean): JsonNode =>
    Object.fromEntries(Object.entries(message).filter(([key]) => matches(key) === isMatch));
  return [part(true), part(false)];
}

/** Filters a message if it has text. If the guard replaces all of it with a notice, that becomes an error. */
export async function filterIfText(
  message: JsonNode,
  filter: (message: JsonNode) => Promise<unknown>,
): Promise<JsonNode> {
  if (!hasText(message)) return message;
  const shown = await filter(message);
  if (isRecord(shown)) return restoreExactNumbers(message, shown);
  throw new RpcError('internal', String(shown));
}

/** Filters content in a throwaway session, and records it in the real one only if it is flagged. */
export async function scanContent<Content>(session: ProxySession, content: Content): Promise<Content> {
  const input = { source: 'retrieved', content } as const;
  const scanned = await session.service.guard.session().filterContext(input);
  if (scanned.flagged) await session.filterContext(input);
  return scanned.content;
}

/** For a message that is meant for the client or its user, such as a log line. */
export function scanForClient(session: ProxySession, message: JsonNode): Promise<JsonNode> {
  return filterIfText(message, (content) => scanContent(session, content));
}

/** Rethrows the error of a request that the client made for itself, with a server's text scanned. */
export async function scanErrorForClient(session: ProxySession, error: unknown): Promise<never> {
  if (!(error instanceof RemoteError)) throw error;
  const { message, data } = error.fields;
  throw new RemoteError(mergeExactJson(error.fields, await scanForClient(session, { message, data })));
}

/** Registers what a server says about itself as if it were a tool's definition, so that calls are traced to it. */
export async function registerDescription<Content>(session: ProxySession, name: string, content: Content) {
  if (exceededLimit(content, DESCRIPTION_LIMITS))
    return (await session.filterContext({ source: 'retrieved', content })).content;
  const { inputSchema, description } = await session.registerTool({ name, inputSchema: content });
  // No description was given, so this one is the guard's notice that it withheld everything.
  if (description !== undefined) throw new Error(description);
  return inputSchema as Content;
}

/** For a message that says what a server offers, such as a list of resources. */
export function scanDescription(session: ProxySession, name: string, message: JsonNode): Promise<JsonNode> {
  return filterIfText(message, (content) => registerDescription(session, name, content));
}
