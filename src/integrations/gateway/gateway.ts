import type { IncomingMessage, ServerResponse } from 'node:http';
import type { ServeSettings } from '../../config/index.ts';
import type { SessionService } from '../../sessions/index.ts';
import { tooManyValues } from '../../util/files/index.ts';
import { HttpError, readRequestBody } from '../../util/http/index.ts';
import { exceededLimit, isRecord, parseExactJson, stringifyExactJson } from '../../util/index.ts';
import { type JsonNode, MessageHistory, ShapeError } from '../message-formats/index.ts';
import { agentJudge } from './agent-judge.ts';
import { createConversationFinder } from './conversations/find-conversation.ts';
import { identifyRequest } from './conversations/identity.ts';
import { anthropicEndpoint } from './endpoints/anthropic.ts';
import type { GatewayEndpoint } from './endpoints/endpoint.ts';
import { chatEndpoint } from './endpoints/openai-chat/endpoint.ts';
import { createResponsesEndpoint } from './endpoints/openai-responses/endpoint.ts';
import { relayReply, relayUnchecked } from './relay-reply.ts';
import { GatewayTurn } from './turn.ts';
import { createUpstream } from './upstream.ts';

/** Routes whose replies hold no tool call. Any other route, such as a batch or a stored response, could deliver one. */
const ROUTES_WITHOUT_CALLS =
  /^\/(?:embeddings|moderations|messages\/count_tokens|responses\/input_tokens|(?:audio|images)\/[a-z]+|files)$/;
/** POST is left out, because some providers generate a reply on a POST to a model. */
const MODEL_ROUTES = /^(?:GET|HEAD|DELETE) \/models(?:\/[\w.:@/-]+)?$/;
const REQUEST_LIMITS = { characters: Number.POSITIVE_INFINITY, depth: 200 };

const invalidRequest = (problem: string): HttpError =>
  new HttpError(400, 'invalid_request', `Mantlet cannot read this request: ${problem}.`);

function parseRequest(text: string): JsonNode {
  const tooMany = tooManyValues(text);
  if (tooMany)
    throw new HttpError(413, 'request_too_large', `The request has ${tooMany}.`, 'Send less at once.');
  const request = parseExactJson(text);
  if (!isRecord(request)) throw invalidRequest('it is not a JSON object');
  const excess = exceededLimit(request, REQUEST_LIMITS);
  if (excess) throw invalidRequest(`it is ${excess}`);
  return request;
}

/** A note reads like "web_search, a tool that the provider runs itself". */
const nameInNote = (note: string): string => note.split(',')[0] ?? '';

class UnguardedRequest extends HttpError {
  constructor(private readonly notes: string[]) {
    const message = `Mantlet cannot guard this request, which uses ${notes.join('; and ')}.`;
    const hint =
      'Send the whole history and run the tools yourself, or start the gateway with "--unguarded flag".';
    super(400, 'unguarded_request', message, hint);
  }

  /** This code makes the thread helper of Anthropic's SDK send the whole history, which can be guarded. */
  override toJSON(): ReturnType<HttpError['toJSON']> {
    const body = super.toJSON();
    if (this.notes.every((note) => nameInNote(note) === 'thread'))
      Object.assign(body.error, { details: { error_code: 'thread_not_found' } });
    return body;
  }
}

/** Aborts when the response closes, which ends any upstream request that is still open. */
function disconnectSignal(response: ServerResponse): AbortSignal {
  if (response.destroyed) return AbortSignal.abort();
  const controller = new AbortController();
  // Without a reason, every request would pay for an exception with its stack trace.
  response.once('close', () => controller.abort('closed'));
  return controller.signal;
}

/** A reverse proxy between a client and a model. The handler rejects only while nothing has been sent to the client. */
export function createGateway(
  service: SessionService,
  settings: ServeSettings & { upstream: string },
  { isAgentJudge = false } = {},
): (client: IncomingMessage, response: ServerResponse) => Promise<void> {
  const endpoints = new Map<string, GatewayEndpoint>([
    ['/chat/completions', chatEndpoint],
    ['/messages', anthropicEndpoint],
    ['/responses', createResponsesEndpoint(settings, service.state)],
  ]);
  const findConversation = createConversationFinder(service, settings);
  const upstream = createUpstream(settings.upstream, settings.timeout);
  const allowsUnguarded = settings.unguarded === 'flag' || service.guard.mode === 'shadow';

  return async (client, response) => {
    const { pathname, search } = new URL(client.url ?? '', 'http://gateway');
    const route = pathname.slice('/v1'.length).replace(/\/$/, '');
    const endpoint = client.method === 'POST' ? endpoints.get(route) : undefined;
    if (!endpoint && !ROUTES_WITHOUT_CALLS.test(route) && !MODEL_ROUTES.test(`${client.method} ${route}`)) {
      const message = `The gateway does not serve ${client.method} on this path.`;
      const hint = `It guards POST on /v1${[...endpoints.keys()].join(', /v1')}.`;
      throw new HttpError(404, 'unguarded_route', message, hint);
    }
    if ((client.headers['content-encoding'] ?? 'identity') !== 'identity') {
      const hint = "Turn the client's request compression off.";
      throw new HttpError(415, 'compressed_request', 'The request is compressed.', hint);
    }

    const body = await readRequestBody(client, settings.maxBody);
    const path = route + search;
    const forward = (bytes: Buffer) => upstream(client, path, bytes, disconnectSignal(response));
    if (!endpoint) return relayUnchecked(await forward(body), response);

    const request = parseRequest(body.toString());
    const identity = identifyRequest(client, request, service);
    const history = new MessageHistory();
    const checker = await endpoint.readRequest(request, history, identity.caller).catch((error) => {
      throw error instanceof ShapeError ? invalidRequest(error.message) : error;
    });
    if (history.unguarded.length > 0 && !allowsUnguarded) throw new UnguardedRequest(history.unguarded);

    const { model, stream } = request;
    const judge = isAgentJudge ? agentJudge(upstream, endpoint, { client, path, model }) : undefined;
    const turn = new GatewayTurn(history, { service, findConversation, identity, judge });
    const sessionId = await turn.filterRequest();
    try {
      const reply = await forward(history.isChanged ? Buffer.from(stringifyExactJson(request)) : body);
      const unseen = [...history.unguarded.map(nameInNote), ...history.unknownParts];
      reply.headers['mantlet-session-id'] = sessionId;
      if (unseen.length > 0) reply.headers['mantlet-unguarded'] = unseen.join(', ');
      await relayReply(reply, response, { endpoint, checker, turn, wantsStream: stream === true, service });
    } finally {
      await turn.finish();
    }
  };
}
