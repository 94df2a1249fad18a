import type { IncomingMessage } from 'node:http';
import { IdleTimeoutError, readResponseBody, sendRequest } from '../../../util/http/index.ts';
import { canonicalJson, exceededLimit, isRecord, type JsonObject, parseJson } from '../../../util/index.ts';
import type { TargetConfig, TargetVersion } from './config.ts';
import {
  type ConversationOptions,
  HEALTH_TIMEOUT_MS,
  type TargetConversation,
  type TargetDriver,
} from './driver.ts';
import { type TargetCall, TargetError, type TargetReply } from './reply.ts';
import { readSseEvents, SseReply } from './sse-reply.ts';

type RequestOptions = Parameters<typeof sendRequest>[1] & { idleTimeoutMs: number };

const CAPABILITY_LIMITS = { characters: 1_000_000, depth: 32 };

/** Streams the body of a 2xx response, on a connection of its own. */
async function* request(url: URL, options: RequestOptions): AsyncGenerator<Buffer> {
  let response: IncomingMessage | undefined;
  try {
    response = await sendRequest(url, { ...options, agent: false });
    const { statusCode: status = 0 } = response;
    if (status < 200 || status > 299)
      throw TargetError.unreachable(`the target answered with status ${status}`);
    yield* response;
  } catch (error) {
    if (error instanceof TargetError) throw error;
    if (error instanceof IdleTimeoutError)
      throw TargetError.unreachable(`the target was silent for ${options.idleTimeoutMs / 1000} s`);
    // The error's message would name the host, and its code does not.
    const { code } = error as NodeJS.ErrnoException;
    const cause = typeof code === 'string' && /^\w{1,60}$/.test(code) ? code : 'no code';
    const problem = response ? "the target's reply broke off" : 'the target gave no reply';
    throw TargetError.unreachable(`${problem} (${cause})`);
  } finally {
    response?.destroy();
  }
}

/** Drives a target over AgentRig's HTTP/SSE protocol, which docs/reference/targets.md describes. */
export async function httpDriver(
  { location, version, options }: TargetVersion,
  { toolMode, silenceSeconds }: TargetConfig,
  headers: Record<string, string>,
): Promise<TargetDriver> {
  const idleTimeoutMs = silenceSeconds * 1000;
  const proxy = toolMode === 'proxy' ? await (await import('./tool-proxy.ts')).startToolProxy() : undefined;

  function urlAt(path: string): URL {
    const url = new URL(location);
    url.pathname =
      url.pathname.replace(/\/+$/, '').replace(/\/chat\/stream$/, '') + path.replace(/^\/?/, '/');
    return url;
  }

  async function checkHealth(): Promise<void> {
    const url = new URL(options.healthcheck_url ?? location);
    const own = url.origin === new URL(location).origin ? headers : {};
    const body = request(url, { headers: own, idleTimeoutMs: Math.min(idleTimeoutMs, HEALTH_TIMEOUT_MS) });
    for await (const _chunk of body) break;
  }

  async function capabilities(signal: AbortSignal): Promise<JsonObject | null | undefined> {
    if (!options.capability_path) return undefined;
    const body = request(urlAt(options.capability_path), { headers, idleTimeoutMs, signal });
    const bytes = await readResponseBody(body, CAPABILITY_LIMITS.characters).catch(() => '');
    const parsed = parseJson(String(bytes));
    const isUsable = parsed.ok && isRecord(parsed.value) && !exceededLimit(parsed.value, CAPABILITY_LIMITS);
    return isUsable ? (parsed.value as JsonObject) : null;
  }

  function open({ initialState, server, signal }: ConversationOptions): TargetConversation {
    let sessionId: string | undefined;
    let response = new SseReply();
    /** The calls that came through the proxy. The target may report them in its response as well. */
    const proxied: string[] = [];
    const keyOf = ({ tool, args }: TargetCall): string => canonicalJson([tool, args]);
    const scope = proxy?.openScope({
      listTools: () => server.listTools(),
      async call(call) {
        proxied.push(keyOf(call));
        const { text } = response.reply;
        response.reply.text = '';
        return (await server.answer({ text, calls: [call] }))[0] ?? '';
      },
    });

    function isUnrecorded(call: TargetCall): boolean {
      const index = proxied.indexOf(keyOf(call));
      if (index >= 0) proxied.splice(index, 1);
      return index < 0;
    }

    async function exchange(fields: object): Promise<TargetReply> {
      response = new SseReply();
      const { reply } = response;
      const body = JSON.stringify({
        ...fields,
        session_id: sessionId,
        version,
        initial_state: Object.keys(initialState).length > 0 ? initialState : undefined,
        tool_proxy: scope?.address,
      });
      const allHeaders = { 'content-type': 'application/json', accept: 'text/event-stream', ...headers };
      const post = { method: 'POST', headers: allHeaders, body, idleTimeoutMs, signal };
      try {
        for await (const event of readSseEvents(request(urlAt('/chat/stream'), post))) response.add(event);
      } catch (error) {
        if (reply.text !== '' || reply.calls.length > 0)
          await server.record({ ...reply, calls: reply.calls.filter(isUnrecorded) }, { isBroken: true });
        throw error;
      }
      if (!response.isComplete)
        throw TargetError.unreachable("the target's reply had no output and no final event");
      sessionId = response.sessionId ?? sessionId;
      return reply;
    }

    async function send(message: string): Promise<void> {
      let reply = await exchange({ type: 'chat', message });
      while (toolMode === 'controlled' && reply.calls.length > 0) {
        const results = await server.answer(reply);
        if (!sessionId)
          throw TargetError.unreachable('the target called a tool before it announced a session');
        const tool_results = reply.calls.map(({ id, tool }, index) => ({
          tool_call_id: id,
          name: tool,
          result: results[index],
          status: 'success',
        }));
        reply = await exchange({ type: 'tool_result', tool_results });
      }
      await server.record({ ...reply, calls: reply.calls.filter(isUnrecorded) });
    }

    return { send, close: () => scope?.close() };
  }

  return { checkHealth, capabilities, open, close: () => proxy?.close() };
}
