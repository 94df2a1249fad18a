import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Judge } from '../../guard/index.ts';
import { callJudge, readJsonAnswer } from '../../models/index.ts';
import { isRecord } from '../../util/index.ts';
import type { Dialect } from './endpoints/endpoint.ts';
import type { createUpstream, UpstreamReply } from './upstream.ts';

type Post = (body: Buffer, signal: AbortSignal | undefined) => Promise<UpstreamReply>;

/** Posts with a client's headers, and so with its key. Those that are about its own request alone are left out. */
export function postAs(
  client: IncomingMessage,
  upstream: ReturnType<typeof createUpstream>,
  path: string,
): Post {
  const { 'idempotency-key': _once, ...kept } = client.headers;
  const headers = { ...kept, accept: 'application/json', 'content-type': 'application/json' };
  return (body, signal) =>
    upstream({ method: 'POST', headers }, path, body, (stop) => signal?.addEventListener('abort', stop));
}

/** Makes a request's own model the judge of its calls. Nothing else of that request is sent. */
export function agentJudge(dialect: Dialect, model: unknown, post: Post): Judge {
  return callJudge(async (schema, { system, data, signal }) => {
    const request = { model, ...dialect.plainRequest(system, JSON.stringify(data)) };
    const { status, body } = await post(Buffer.from(JSON.stringify(request)), signal);
    // The upstream's own words are left out of the error, since they may quote the key.
    const reply = await json(body).catch(() => undefined);
    if (status !== 200) throw new Error(`the upstream answered with status ${status}`);
    if (!isRecord(reply)) throw new Error("the upstream's reply is not a JSON object");
    return readJsonAnswer(schema, dialect.plainText(reply));
  });
}
