// Sends each notification, request, result and error of a server to the inspection that suits its kind.
import type { Origin } from '../../../guard/index.ts';
import { isRecord, restoreExactNumbers } from '../../../util/index.ts';
import { type JsonNode, kindTable, ShapeError } from '../../message-formats/index.ts';
import type { ProxySession } from '../proxy-session.ts';
import { RemoteError } from '../rpc/errors.ts';
import { ContentFilter } from './content-filter.ts';

import { scanDescription, scanErrorForClient, scanForClient, splitFields } from './scan.ts';

/**
 * How each message from a server is treated. A method that is not listed counts as `unstructured`, so an unknown
 * extension cannot bring in text that leaves the session clean.
 *
 * - `content`: blocks, messages or resources for the model. It taints the session.
 * - `unstructured`: for the model, in a form of its own. It taints the session if it has any text.
 * - `task`: the state of a task. Its message, result and error taint the session.
 * - `description`: what a server offers. Calls are traced to it, and it taints only if it is flagged.
 * - `client`: for the client or its user. It taints only if it is flagged.
 */
type MessageKind = 'content' | 'unstructured' | 'task' | 'description' | 'client';

/** A result is listed under the method of its request. */
export const MESSAGE_KINDS = kindTable<MessageKind>({
  content: 'tools/call resources/read prompts/get tasks/result sampling/createMessage',
  unstructured: `notifications/claude/channel notifications/events/event notifications/events/error
    notifications/events/terminated events/poll skills/get resources/directory/read`,
  task: 'tasks/get tasks/cancel tasks/update tasks/list notifications/tasks notifications/tasks/status',
  description: `initialize server/discover tools/list prompts/list resources/list resources/templates/list
    events/list skills/list`,
  client: `ping roots/list elicitation/create completion/complete logging/setLevel resources/subscribe
    resources/unsubscribe subscriptions/listen events/stream events/subscribe events/unsubscribe
    notifications/message notifications/progress notifications/cancelled notifications/elicitation/complete
    notifications/resources/updated notifications/resources/list_changed notifications/tools/list_changed
    notifications/prompts/list_changed notifications/subscriptions/acknowledged notifications/events/active
    notifications/events/heartbeat notifications/claude/channel/permission`,
});

// These fields hold no text for a model.
const SAMPLING_SETTINGS = /^(?:includeContext|modelPreferences|stopSequences|toolChoice|task)$/;
const TASK_LABELS = /^(?:taskId|status|createdAt|lastUpdatedAt)$/;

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
  const isNotFound = error instanceof RemoteError && error.is('methodNotFound');
  const isForClient = kind === 'client' || kind === 'description' || (isNotFound && kind !== 'content');
  return isForClient ? scanErrorForClient(filter.session, error) : filter.error(error);
}

async function inspectTask(filter: ContentFilter, task: JsonNode): Promise<JsonNode> {
  const [labels, rest] = splitFields(task, (key) => TASK_LABELS.test(key));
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
  const [settings, prompt] = splitFields(params, (key) => SAMPLING_SETTINGS.test(key));
  const shown = { ...(await scanForClient(session, settings)), ...(await filter.message(prompt)) };
  // With other servers' context, the model's answer would hand this server their data.
  const { includeContext } = params;
  const includesOthers =
    includeContext === 'allServers' || (includeContext === 'thisServer' && session.serverNames.length > 1);
  return includesOthers && session.service.guard.mode !== 'shadow'
    ? { ...shown, includeContext: 'none' }
    : shown;
}
