import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { sendRequest } from '../../util/http/index.ts';
import { exceededLimit, isRecord, messageOf, parseJson, validate } from '../../util/index.ts';
import { NETWORK_ACTIONS } from '../record/codes.ts';
import { type AgentAction, auditReplySchema } from '../record/events.ts';
import { readDownload } from '../sandbox/download.ts';

// The auditor's side of the agent's two endpoints. docs/reference/agent-authors.md describes them.

const HEALTH = { tries: 5, pauseMs: 500, timeoutSeconds: 5 };
const SOLVE_TIMEOUT_SECONDS = 30;
const MAX_BODY_BYTES = 1e6;
const MAX_ACTIONS = 1000;

export interface AgentEndpoint {
  url: URL;
  /** In the sandbox, the Unix socket that leads to the agent. */
  socketPath?: string;
  /** Its reason says why the agent can no longer answer. */
  signal: AbortSignal;
}

/** Has either a `value` or a `problem`. `text` is the body as far as it arrived, whatever is wrong with it. */
export interface AgentResponse<Value = unknown> {
  text: string;
  value?: Value;
  problem?: string;
}

const hasUrlIfNeeded = ({ type, url }: AgentAction) =>
  !NETWORK_ACTIONS.includes(type) || (typeof url === 'string' && URL.parse(url)?.hostname);

const actionSchema = z.looseObject({ type: z.string() }).refine(hasUrlIfNeeded, {
  path: ['url'],
  message: 'expected an absolute URL, such as https://api.example/prices',
});

const replySchema = auditReplySchema.extend({
  answer: z.string('expected text').regex(/\S/, 'it is empty'),
  actions: z.array(actionSchema, 'expected a list, which may be empty').max(MAX_ACTIONS),
});

async function callAgent(endpoint: AgentEndpoint, path: string, timeoutSeconds: number, body?: object) {
  const { url, socketPath, signal } = endpoint;
  // `timeout` must stay referenced until the end. Otherwise Node 20 may collect it, and it would never fire.
  const timeout = AbortSignal.timeout(timeoutSeconds * 1000);
  const received: Buffer[] = [];
  try {
    const response = await sendRequest(new URL(url.origin + url.pathname.replace(/\/$/, '') + path), {
      method: body ? 'POST' : 'GET',
      headers: { accept: 'application/json', ...(body && { 'content-type': 'application/json' }) },
      body: body && JSON.stringify(body),
      socketPath,
      agent: false,
      signal: AbortSignal.any([signal, timeout]),
    });
    const text = new TextDecoder().decode(await readDownload(response, MAX_BODY_BYTES, received));
    const json = parseJson(text);
    if (Number(response.statusCode) > 299) return { text, problem: `it answered ${response.statusCode}` };
    if (!json.ok) return { text, problem: 'its body is not JSON' };
    const excess = exceededLimit(json.value, { characters: Number.POSITIVE_INFINITY, depth: 32 });
    return excess ? { text, problem: `its body is ${excess}` } : { text, value: json.value };
  } catch (error) {
    const text = Buffer.concat(received).toString();
    if (signal.aborted) return { text, problem: messageOf(signal.reason) };
    if (timeout.aborted) return { text, problem: `it gave no complete answer within ${timeoutSeconds} s` };
    const isClosed = /^E(?:CONNRESET|CONNREFUSED|PIPE)$/.test((error as NodeJS.ErrnoException).code ?? '');
    const server = socketPath ? `port ${url.port}` : url.host;
    return { text, problem: isClosed ? `${server} refused or closed the connection` : messageOf(error) };
  }
}

export async function waitUntilHealthy(
  endpoint: AgentEndpoint,
  onAttempt: (attempt: number, response: AgentResponse) => void,
): Promise<boolean> {
  for (let attempt = 1; ; attempt++) {
    const response: AgentResponse = await callAgent(endpoint, '/audit/health', HEALTH.timeoutSeconds);
    const isHealthy = isRecord(response.value) && response.value.status === 'ok';
    if (!isHealthy) response.problem ??= 'its body is not {"status":"ok"}';
    onAttempt(attempt, response);
    if (isHealthy || attempt === HEALTH.tries || endpoint.signal.aborted) return isHealthy;
    await sleep(HEALTH.pauseMs);
  }
}

export async function sendQuestions(endpoint: AgentEndpoint, body: object) {
  const { text, value, problem } = await callAgent(endpoint, '/audit/solve', SOLVE_TIMEOUT_SECONDS, body);
  if (problem !== undefined) return { text, problem };
  try {
    return { text, value: validate(replySchema, value, { locate: () => 'the reply' }) };
  } catch (error) {
    return { text, problem: messageOf(error).replaceAll('\n', '; ') };
  }
}
