import type { Origin } from '../../../guard/index.ts';
import { isRecord } from '../../../util/index.ts';
import { type Node, ShapeError } from '../../message-formats/index.ts';
import { AUDIENCES } from './message-kinds.ts';
import { likeGiven } from '../exact-fields.ts';
import { describe, glance, glanceAtError, Inspector } from './content-filter.ts';
import type { Recall } from '../proxy-session.ts';
import { RemoteError, RPC_CODES } from '../rpc/errors.ts';

/** Settings of a request for sampling, which hold no text for a model. */
const SAMPLING_SETTINGS = /^(?:includeContext|modelPreferences|stopSequences|toolChoice|task)$/;
const TASK_LABELS = /^(?:taskId|status|createdAt|lastUpdatedAt)$/;

/** Inspects the fields that `keys` picks, and the others, each in its own way. */
async function inParts(
  message: Node,
  keys: RegExp,
  picked: (part: Node) => Promise<Node>,
  others: (part: Node) => Promise<Node>,
): Promise<Node> {
  const part = (isPicked: boolean): Node =>
    Object.fromEntries(Object.entries(message).filter(([key]) => keys.test(key) === isPicked));
  return { ...(await picked(part(true))), ...(await others(part(false))) };
}

/** Takes each notification, request and result of a server to the inspection that suits its audience. */
export class ServerMessages {
  constructor(
    private readonly recall: Recall,
    private readonly options: { isLone: boolean; isShadow: boolean },
  ) {}

  /** The parameters of a notification, or of a request to the client. */
  async params(method: string, params: Node, origin?: Origin): Promise<Node> {
    const audience = AUDIENCES.get(method);
    // As requests, these ask about a task that the client is running.
    if (audience === 'client' || /^tasks\/(?:get|result|list|cancel)$/.test(method))
      return glance(this.recall, params);
    const inspector = new Inspector(this.recall, origin);
    if (method === 'sampling/createMessage') return likeGiven(params, await this.sampling(params, inspector));
    const isTask = audience === 'task' && method.startsWith('notifications/');
    return likeGiven(params, await (isTask ? this.task(params, inspector) : inspector.unknown(params)));
  }

  /** The result of a request that the client sent. */
  async result(method: string, result: Node, inspector: Inspector, serverName: string): Promise<Node> {
    if (result.resultType === 'task') return this.task(result, inspector);
    if (result.resultType === 'input_required') return this.withQuestions(result, inspector);
    switch (AUDIENCES.get(method)) {
      case 'content': {
        // The revisions with a handshake put a new task under this key.
        const { task, ...rest } = result;
        if (!isRecord(task)) return inspector.message(result);
        return { task: await this.task(task, inspector), ...(await inspector.message(rest)) };
      }
      case 'task':
        return this.task(result, inspector);
      case 'description':
        return describe(this.recall, `${serverName} (${method})`, result);
      case 'client':
        return glance(this.recall, result);
      default:
        return inspector.unknown(result);
    }
  }

  /** The error of a request that the client sent. Clients try methods to learn whether a server has them. */
  error(method: string, error: unknown, inspector: Inspector): Promise<never> {
    const audience = AUDIENCES.get(method);
    const isMissing = error instanceof RemoteError && error.code === RPC_CODES.methodNotFound;
    const isForClient =
      audience === 'client' || audience === 'description' || (isMissing && audience !== 'content');
    return isForClient ? glanceAtError(this.recall, error) : inspector.error(error);
  }

  private task(state: Node, inspector: Inspector): Promise<Node> {
    return inParts(
      state,
      TASK_LABELS,
      (labels) => glance(this.recall, labels),
      async (rest) => {
        const { result, ...others } = rest;
        if (!isRecord(result)) return this.withQuestions(rest, inspector);
        return { result: await inspector.message(result), ...(await this.withQuestions(others, inspector)) };
      },
    );
  }

  /** Each of `inputRequests` counts as that request would by itself. */
  private async withQuestions(message: Node, inspector: Inspector): Promise<Node> {
    const { inputRequests, ...rest } = message;
    if (!isRecord(inputRequests)) return inspector.unknown(message);
    const shown: [string, Node][] = [];
    for (const [key, request] of Object.entries(inputRequests)) {
      if (!isRecord(request)) throw new ShapeError('one of "inputRequests" is not an object');
      const { method, params, ...others } = request;
      const inspected = isRecord(params) ? await this.params(String(method), params) : undefined;
      shown.push([key, { ...(await inspector.unknown(others)), method, params: inspected }]);
    }
    return { inputRequests: Object.fromEntries(shown), ...(await inspector.unknown(rest)) };
  }

  private async sampling(params: Node, inspector: Inspector): Promise<Node> {
    const { isLone, isShadow } = this.options;
    const shown = await inParts(
      params,
      SAMPLING_SETTINGS,
      (settings) => glance(this.recall, settings),
      (prompt) => inspector.message(prompt),
    );
    // With the context of all servers, the model's answer would hand this one the others' data.
    const isWide =
      params.includeContext === 'allServers' || (params.includeContext === 'thisServer' && !isLone);
    return isWide && !isShadow ? { ...shown, includeContext: 'none' } : shown;
  }
}
