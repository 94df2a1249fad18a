import type { IncomingMessage, ServerResponse } from 'node:http';
import type { ServeSettings } from '../../config/index.ts';
import { requireSmall, type SessionLimits, type SessionService } from '../../sessions/index.ts';
import { tooManyValues } from '../../util/files/index.ts';
import { decompressBody, HttpError, readRequestBody } from '../../util/http/index.ts';
import { exceededLimit, isRecord, parseExactJson, stringifyExactJson } from '../../util/index.ts';
import { type JsonNode, MessageHistory, ShapeError } from '../message-formats/index.ts';
import { agentJudge } from './agent-judge.ts';
import { findAgentSession, readAgentRequest } from './coding-agents/all-agents.ts';
import { createConversationFinder } from './conversations/find-conversation.ts';
import { identifyRequest } from './conversations/identity.ts';
import { anthropicEndpoint } from './endpoints/anthropic.ts';
import type { GatewayEndpoint } from './endpoints/endpoint.ts';
import { chatEndpoint } from './endpoints/openai-chat/endpoint.ts';
import { createCompactEndpoint } from './endpoints/openai-responses/compact.ts';
import { createResponsesEndpoint } from './endpoints/openai-responses/endpoint.ts';
import { relayReply, relayUnchecked } from './relay-reply.ts';
import { expectedReplySize } from './reply-size.ts';
import { routeOf } from './routes.ts';
import { GatewayTurn } from './turn.ts';
import { createUpstream } from './upstream.ts';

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

/** OpenAI's search also opens any address that the model writes, unless it is told not to. Anthropic's has a `name`. */
const isLiveSearch = (tool: JsonNode): boolean =>
  tool.name === undefined && tool.external_web_access !== false;

/** An address can carry data to its host, and the provider would open it before the gateway has seen it. */
function keepSearchOffline(history: MessageHistory): void {
  for (const tool of history.searchTools.filter(isLiveSearch)) {
    tool.external_web_access = false;
    history.isChanged = true;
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
  settings: ServeSettings & SessionLimits & { upstream: string },
  { isAgentJudge = false, home }: { isAgentJudge?: boolean; home: string },
): (client: IncomingMessage, response: ServerResponse) => Promise<void> {
  const responses = createResponsesEndpoint(settings, service.state);
  const endpoints = new Map<string, GatewayEndpoint>([
    ['/chat/completions', chatEndpoint],
    ['/messages', anthropicEndpoint],
    ['/responses', responses],
    ['/responses/compact', createCompactEndpoint(responses)],
  ]);
  const findConversation = createConversationFinder(service, settings);
  const upstream = createUpstream(settings.upstream, settings.timeout);

  return async (client, response) => {
    const { endpoint, path } = routeOf(client, endpoints);
    const received = await readRequestBody(client, settings.maxBody);
    const encoding = client.headers['content-encoding'];
    const body = encoding ? await decompressBody(received, encoding, settings.maxBody) : received;
    const signal = disconnectSignal(response);
    const forward = (bytes: Buffer) => upstream(client, path, bytes, signal);
    if (!endpoint) return relayUnchecked(await forward(body), response);

    const request = parseRequest(body.toString());
    requireSmall('history', expectedReplySize(request), settings);
    const agentSession = findAgentSession(client.headers);
    const identity = identifyRequest(client, request, service, agentSession);
    const history = new MessageHistory(agentSession !== undefined);
    const checker = await endpoint.readRequest(request, history, identity.caller).catch((error) => {
      throw error instanceof ShapeError ? invalidRequest(error.message) : error;
    });
    const allowsUnguarded = settings.unguarded === 'flag' || service.guard.mode === 'shadow';
    if (history.unguarded.length > 0 && !allowsUnguarded) throw new UnguardedRequest(history.unguarded);
    if (!allowsUnguarded) keepSearchOffline(history);

    const agentRequest = agentSession && readAgentRequest(agentSession.agent, client.headers, history);
    const agent = agentRequest && { ...agentRequest, standInFor: agentSession.agent.standInFor, home };
    if (agentSession && !agent) identity.name = undefined;
    identity.workspace ??= agent?.folders?.workspace;
    const { model, stream } = request;
    const judge = isAgentJudge ? agentJudge(upstream, endpoint, { client, path, model }) : undefined;
    // Several choices are alternatives, of which the client runs at most one.
    const canWait = settings.approvalWait > 0 && !(Number(request.n) > 1);
    const wait = canWait ? { seconds: settings.approvalWait, signal } : undefined;
    const turn = new GatewayTurn(history, {
      service,
      findConversation,
      identity,
      judge,
      agent,
      notices: settings,
      wait,
    });
    const sessionId = await turn.filterRequest();
    try {
      const reply = await forward(history.isChanged ? Buffer.from(stringifyExactJson(request)) : body);
      const liveSearches = history.searchTools.filter(isLiveSearch).map(({ type }) => type);
      const unseen = [...history.unguarded.map(nameInNote), ...liveSearches, ...history.unknownParts];
      reply.headers['mantlet-session-id'] = sessionId;
      if (unseen.length > 0) reply.headers['mantlet-unguarded'] = unseen.join(', ');
      await relayReply(reply, response, { endpoint, checker, turn, wantsStream: stream === true, service });
    } finally {
      await turn.finish();
    }
  };
}
