// Sends each notification, request, result and error of a server to the inspection that suits its kind.
import type { Origin } from '../../../guard/index.ts';
import { isRecord, restoreExactNumbers } from '../../../util/index.ts';
import { type JsonNode, ShapeError } from '../../message-formats/index.ts';
import type { ProxySession } from '../proxy-session.ts';
import { RemoteError, RPC_CODES } from '../rpc/errors.ts';
import { ContentFilter } from './content-filter.ts';
import { MESSAGE_KINDS } from './message-kinds.ts';
import { scanDescription, scanErrorForClient, scanForClient } from './scan.ts';

// These fields hold no text for a model.
const SAMPLING_SETTINGS = /^(?:includeContext|modelPreferences|stopSequences|toolChoice|task)$/;
const TASK_LABELS = /^(?:taskId|status|createdAt|lastUpdatedAt)$/;

/** Splits a message into the fields whose keys match, and the rest. */
function splitFields(message: JsonNode, keys: RegExp): [JsonNode, JsonNode] {
  const part = (isMatch: boolean): JsonNode =>
    Object.fromEntries(Object.entries(message).filter(([key]) => keys.test(key) === isMatch));
  return [part(true), part(false)];
}

/** Inspects the parameters of a notification, or of a request to the client. */
export async function inspectParams(
  session: ProxySession,
  method: string,
  params: JsonNode,
  origin?: Origin,
): Promise<JsonNode> {
  const kind = MESSAGE_KINDS.get(method);
  // From a server, these requests ask about a task that the client is running.
  if (kind === 'client' || /^tasks\/(?:get|result|list|cancel)$/.test(method))
    return scanForClient(session, params);
  const filter = new ContentFilter(session, origin);
  if (method === 'sampling/createMessage')
    return restoreExactNumbers(params, await inspectSampling(filter, params));
  const isTask = kind === 'task' && method.startsWith('notifications/');
  return restoreExactNumbers(params, await (isTask ? inspectTask(filter, params) : filter.unknown(params)));
}

export async function inspectResult(
  filter: ContentFilter,
  method: string,
  result: JsonNode,
  server: string,
): Promise<JsonNode> {
  if (result.resultType === 'task') return inspectTask(filter, result);
  if (result.resultType === 'input_required') return inspectQuestions(filter, result);
  switch (MESSAGE_KINDS.get(method)) {
    case 'content': {
      // The revisions with a handshake put a new task under this key.
      const { task, ...rest } = result;
      if (!isRecord(task)) return filter.message(result);
      return { task: await inspectTask(filter, task), ...(await filter.message(rest)) };
    }
    case 'task':
      return inspectTask(filter, result);
    case 'description':
      return scanDescription(filter.session, `${server} (${method})`, result);
    case 'client':
      return scanForClient(filter.session, result);
    default:
      return filter.unknown(result);
  }
}

/** Rethrows an error, inspected. "Method not found" is for the client, which tries methods to learn which exist. */
export function inspectError(filter: ContentFilter, method: string, error: unknown): Promise<never> {
  const kind = MESSAGE_KINDS.get(method);
  const isNotFound = error instanceof RemoteError && error.code === RPC_CODES.methodNotFound;
  const isForClient = kind === 'client' || kind === 'description' || (isNotFound && kind !== 'content');
  return isForClient ? scanErrorForClient(filter.session, error) : filter.error(error);
}

async function inspectTask(filter: ContentFilter, task: JsonNode): Promise<JsonNode> {
  const [labels, rest] = splitFields(task, TASK_LABELS);
  const shown = await scanForClient(filter.session, labels);
  const { result, ...others } = rest;
  if (!isRecord(result)) return { ...shown, ...(await inspectQuestions(filter, rest)) };
  return { ...shown, result: await filter.message(result), ...(await inspectQuestions(filter, others)) };
}

/** Each of `inputRequests` is treated as that request would be if it came alone. */
async function inspectQuestions(filter: ContentFilter, message: JsonNode): Promise<JsonNode> {
  const { inputRequests, ...rest } = message;
  if (!isRecord(inputRequests)) return filter.unknown(message);
  const shown: [string, JsonNode][] = [];
  for (const [key, request] of Object.entries(inputRequests)) {
    if (!isRecord(request)) throw new ShapeError('one of "inputRequests" is not an object');
    const { method, params, ...others } = request;
    const inspected = isRecord(params)
      ? await inspectParams(filter.session, String(method), params)
      : undefined;
    shown.push([key, { ...(await filter.unknown(others)), method, params: inspected }]);
  }
  return { inputRequests: Object.fromEntries(shown), ...(await filter.unknown(rest)) };
}

async function inspectSampling(filter: ContentFilter, params: JsonNode): Promise<JsonNode> {
  const { session } = filter;
  const [settings, prompt] = splitFields(params, SAMPLING_SETTINGS);
  const shown = { ...(await scanForClient(session, settings)), ...(await filter.message(prompt)) };
  // With other servers' context, the model's answer would hand this server their data.
  const { includeContext } = params;
  const includesOthers =
    includeContext === 'allServers' || (includeContext === 'thisServer' && session.serverNames.length > 1);
  return includesOthers && session.service.guard.mode !== 'shadow'
    ? { ...shown, includeContext: 'none' }
    : shown;
}
