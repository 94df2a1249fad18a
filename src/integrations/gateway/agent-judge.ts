import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Judge } from '../../guard/index.ts';
import { createCallJudge, readJsonAnswer } from '../../models/index.ts';
import { isRecord } from '../../util/index.ts';
import type { GatewayEndpoint } from './endpoints/endpoint.ts';
import type { createUpstream } from './upstream.ts';

/** Makes a request's own model the judge of its calls. Only the request's model and headers, with its key, are reused. */
export function agentJudge(
  upstream: ReturnType<typeof createUpstream>,
  endpoint: GatewayEndpoint,
  { client, path, model }: { client: IncomingMessage; path: string; model: unknown },
): Judge {
  const { 'idempotency-key': _singleUse, ...reused } = client.headers;
  const headers = { ...reused, accept: 'application/json', 'content-type': 'application/json' };
  return createCallJudge(async (schema, { system, data, signal }) => {
    const request = JSON.stringify({ model, ...endpoint.judgeRequest(system, JSON.stringify(data)) });
    const { status, body } = await upstream({ method: 'POST', headers }, path, Buffer.from(request), signal);
    // The upstream's own message is left out of the error, since it may quote the key.
    const reply = await json(body).catch(() => undefined);
    if (status !== 200) throw new Error(`the upstream answered with status ${status}`);
    if (!isRecord(reply)) throw new Error("the upstream's reply is not a JSON object");
    return readJsonAnswer(schema, endpoint.judgeAnswer(reply));
  });
}
