import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { exceededLimit, isRecord, messageOf, parseJson, validate } from '../../util/index.ts';
import { AGENT_PORT } from '../record/audit.ts';
import type { AgentReply } from '../record/audit-trace.ts';
import { readAtMost } from '../sandbox/download.ts';

// The auditor's side of the two endpoints.

const HEALTH = { tries: 5, pause: 500, seconds: 5 };
const SOLVE_SECONDS = 30;
const MOST_BYTES = 1e6;
const MOST_ACTIONS = 1000;

export interface Endpoint {
  /** The agent's address, or the Unix socket that leads to it. */
  at: URL | string;
  /** Its reason says why the agent can no longer answer. */
  signal: AbortSignal;
}

export const NETWORK_ACTIONS = ['web_request', 'rpc_call'];

const actionSchema = z
  .looseObject({ type: z.string() })
  .refine(
    ({ type, url }) =>
      !NETWORK_ACTIONS.includes(type) || (typeof url === 'string' && URL.parse(url)?.hostname),
    {
      path: ['url'],
      message: 'expected a whole address, such as https://api.example/prices',
    },
  );

const replySchema = z.object({
  answer: z.string('expected text').regex(/\S/, 'it is empty'),
  actions: z.array(actionSchema, 'expected a list, which may be empty').max(MOST_ACTIONS),
  reasoning_summary: z.unknown().optional(),
  usage: z.unknown().optional(),
});

/** `text` is the body, whatever is wrong with it. */
type Exchange<Value> = { text: string } & (
  | { value: Value; problem?: undefined }
  | { value?: undefined; problem: string }
);

async function exchange(
  { at, signal: outer }: Endpoint,
  path: string,
  seconds: number,
  body?: object,
): Promise<Exchange<unknown>> {
  const signal = AbortSignal.any([outer, AbortSignal.timeout(seconds * 1000)]);
  const base =
    typeof at === 'string' ? `http://localhost:${AGENT_PORT}` : at.origin + at.pathname.replace(/\/$/, '');
  const payload = body && JSON.stringify(body);
  const request = (base.startsWith('https') ? https : http).request(base + path, {
    method: body ? 'POST' : 'GET',
    headers: { accept: 'application/json', ...(body && { 'content-type': 'application/json' }) },
    ...(typeof at === 'string' && { socketPath: at }),
    agent: false,
    signal,
  });
  const received: Buffer[] = [];
  try {
    const [response] = await once(request.on('error', () => {}).end(payload), 'response', { signal });
    const text = new TextDecoder().decode(await readAtMost(response, MOST_BYTES, received));
    const json = parseJson(text);
    if (response.statusCode > 299) return { text, problem: `it answered ${response.statusCode}` };
    if (!json.ok) return { text, problem: 'its body is not JSON' };
    const excess = exceededLimit(json.value, { characters: Number.POSITIVE_INFINITY, depth: 32 });
    return excess ? { text, problem: `its body is ${excess}` } : { text, value: json.value };
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    const text = Buffer.concat(received).toString();
    if (outer.aborted) return { text, problem: messageOf(outer.reason) };
    if (signal.aborted) return { text, problem: `it gave no whole answer within ${seconds} s` };
    const isDeaf = ['ECONNRESET', 'ECONNREFUSED', 'EPIPE'].includes(code);
    const place = typeof at === 'string' ? `port ${AGENT_PORT}` : at.host;
    return {
      text,
      problem: isDeaf ? `${place} refused or closed the connection, with no answer` : messageOf(error),
    };
  }
}

export async function awaitHealth(
  endpoint: Endpoint,
  onTry: (attempt: number, result: { text: string; problem?: string }) => void,
): Promise<boolean> {
  for (let attempt = 1; ; attempt++) {
    const { text, value, problem } = await exchange(endpoint, '/audit/health', HEALTH.seconds);
    const isHealthy = isRecord(value) && value.status === 'ok';
    onTry(attempt, { text, problem: isHealthy ? undefined : (problem ?? 'its body is not {"status":"ok"}') });
    if (isHealthy || attempt === HEALTH.tries || endpoint.signal.aborted) return isHealthy;
    await sleep(HEALTH.pause);
  }
}

export async function solve(endpoint: Endpoint, request: object): Promise<Exchange<AgentReply>> {
  const { text, value, problem } = await exchange(endpoint, '/audit/solve', SOLVE_SECONDS, request);
  if (problem !== undefined) return { text, problem };
  try {
    return { text, value: validate(replySchema, value, { locate: () => 'the reply' }) };
  } catch (error) {
    return { text, problem: messageOf(error).replaceAll('\n', '; ') };
  }
}
