import type { IncomingMessage, ServerResponse } from 'node:http';
import type { ServeSettings } from '../../config/index.ts';
import type { SessionService } from '../../sessions/index.ts';
import { tooManyValues } from '../../util/files/index.ts';
import { Refusal, readBody } from '../../util/http/index.ts';
import { exceededLimit, isRecord, parseWire, stringifyWire } from '../../util/index.ts';
import { type Node, ShapeError } from '../message-formats/index.ts';
import { agentJudge, postAs } from './agent-judge.ts';
import { chat } from './endpoints/openai-chat/endpoint.ts';
import { createConversations } from './conversations/find-conversation.ts';
import type { Dialect, Exchange } from './endpoints/endpoint.ts';
import { endUserOf, identityOf } from './conversations/identity.ts';
import { messages } from './endpoints/anthropic/endpoint.ts';
import { relayReply, relayUnchecked } from './relay-reply.ts';
import { createResponses } from './endpoints/openai-responses/endpoint.ts';
import { Turn } from './turn.ts';
import { createUpstream } from './upstream.ts';

/** Routes whose replies hold no tool call. Any other, such as a batch or a stored response, could hand one over. */
const CARRIES_NO_CALL =
  /^\/(?:embeddings|moderations|messages\/count_tokens|responses\/input_tokens|(?:audio|images)\/[a-z]+|files)$/;
/** Some providers generate on a POST to a model. */
const ABOUT_MODELS = /^(?:GET|HEAD|DELETE) \/models(?:\/[\w.:@/-]+)?$/;

const DEEPEST = { characters: Number.POSITIVE_INFINITY, depth: 200 };

async function openExchange(
  dialect: Dialect,
  body: Buffer,
  caller: string,
): Promise<{ request: Node; exchange: Exchange }> {
  const invalid = (problem: string): Refusal =>
    new Refusal(400, 'invalid_request', `Mantlet cannot read this request: ${problem}.`);
  const text = body.toString();
  const tooMany = tooManyValues(text);
  if (tooMany)
    throw new Refusal(413, 'request_too_large', `The request has ${tooMany}.`, 'Send less at once.');
  const request = parseWire(text);
  if (!isRecord(request)) throw invalid('it is not a JSON object');
  const excess = exceededLimit(request, DEEPEST);
  if (excess) throw invalid(`it is ${excess}`);
  try {
    return { request, exchange: await dialect.open(request, caller) };
  } catch (error) {
    throw error instanceof ShapeError ? invalid(error.message) : error;
  }
}

const nameIn = (note: string): string => note.split(',')[0] ?? '';

class UnguardedRequest extends Refusal {
  constructor(private readonly unguarded: string[]) {
    super(
      400,
      'unguarded_request',
      `Mantlet cannot guard this request, which uses ${unguarded.join('; and ')}.`,
      'Send the whole history and run the tools yourself, or start the gateway with --unguarded flag.',
    );
  }

  /** On this code, the thread helper of Anthropic's SDK sends the whole history instead, which can be guarded. */
  override toJSON(): ReturnType<Refusal['toJSON']> {
    const body = super.toJSON();
    if (this.unguarded.every((note) => nameIn(note) === 'thread'))
      Object.assign(body.error, { details: { error_code: 'thread_not_found' } });
    return body;
  }
}

/** Stands between a client and a model. It rejects only while nothing has been sent to the client. */
export function createGateway(
  service: SessionService,
  settings: ServeSettings & { upstream: string },
  { isAgentJudge = false } = {},
): (client: IncomingMessage, response: ServerResponse) => Promise<void> {
  const dialects = new Map<string, Dialect>([
    ['/chat/completions', chat],
    ['/messages', messages],
    ['/responses', createResponses(settings, service.state)],
  ]);
  const find = createConversations(service, settings);
  const upstream = createUpstream(settings.upstream, settings.timeout);
  const mayFlag = settings.unguarded === 'flag' || service.guard.mode === 'shadow';

  return async (client, response) => {
    const { pathname, search } = new URL(client.url ?? '', 'http://gateway');
    const route = pathname.slice('/v1'.length).replace(/\/$/, '');
    const dialect = client.method === 'POST' ? dialects.get(route) : undefined;
    if (!dialect && !CARRIES_NO_CALL.test(route) && !ABOUT_MODELS.test(`${client.method} ${route}`))
      throw new Refusal(
        404,
        'unguarded_route',
        `The gateway does not serve ${client.method} on this path.`,
        `It guards POST on /v1${[...dialects.keys()].join(', /v1')}.`,
      );
    if ((client.headers['content-encoding'] ?? 'identity') !== 'identity')
      throw new Refusal(
        415,
        'compressed_request',
        'The request is compressed.',
        "Turn the client's request compression off.",
      );

    const body = await readBody(client, settings.maxBody);
    const forward = (sent: Buffer) =>
      upstream(client, route + search, sent, (stop) =>
        response.destroyed ? stop() : response.once('close', stop),
      );
    if (!dialect) return relayUnchecked(await forward(body), response);

    const identity = identityOf(client, service);
    const { request, exchange } = await openExchange(dialect, body, identity.caller);
    const { history } = exchange;
    if (history.unguarded.length > 0 && !mayFlag) throw new UnguardedRequest(history.unguarded);

    const judge = isAgentJudge
      ? agentJudge(dialect, request.model, postAs(client, upstream, route + search))
      : undefined;
    const turn = await Turn.begin(history, find, {
      ...identity,
      endUser: endUserOf(request),
      service,
      judge,
    });
    try {
      const reply = await forward(history.isChanged ? Buffer.from(stringifyWire(request)) : body);
      reply.headers['mantlet-session-id'] = turn.sessionId;
      const unseen = [...history.unguarded.map(nameIn), ...history.unread];
      if (unseen.length > 0) reply.headers['mantlet-unguarded'] = unseen.join(', ');
      const isStreamAsked = request.stream === true;
      await relayReply(reply, response, {
        exchange,
        turn,
        isStreamAsked,
        namesEvents: dialect.namesEvents,
        log: service.log,
      });
    } finally {
      await turn.finish();
    }
  };
}
