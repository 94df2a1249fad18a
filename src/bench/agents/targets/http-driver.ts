import { canonicalJson, exceededLimit, isRecord, type JsonObject, parseJson } from '../../../util/index.ts';
import type { Rig, Side } from './config.ts';
import type { Credentials } from './credentials.ts';
import {
  type Conversation,
  type Opening,
  type Target,
  type TargetCall,
  type Utterance,
  unreachable,
} from './driver.ts';
import { Reply } from './reply.ts';
import { type Request, request } from './request.ts';
import { framesOf } from './sse-reply.ts';
import type { ToolProxy } from './tool-proxy.ts';

const STREAM_PATH = '/chat/stream';
const LARGEST_SNAPSHOT = 1_000_000;

function urlAt(endpoint: string, path: string): URL {
  const url = new URL(endpoint);
  url.pathname = url.pathname.replace(/\/+$/, '').replace(/\/chat\/stream$/, '') + path;
  return url;
}

interface Line {
  side: Side;
  toolMode: Rig['toolMode'];
  proxy?: ToolProxy;
  post(body: object, signal: AbortSignal): AsyncIterable<Uint8Array>;
}

function converse(
  { side, toolMode, proxy, post }: Line,
  { initialState, host, signal }: Opening,
): Conversation {
  let sessionId: string | undefined;
  let reply = new Reply();
  /** Calls that came through the proxy, which the target may also report in its stream. */
  const served: string[] = [];
  const keyOf = ({ tool, args }: TargetCall): string => canonicalJson([tool, args]);
  const scope = proxy?.openScope({
    listTools: () => host.listTools(),
    async call(call) {
      served.push(keyOf(call));
      return (await host.answer({ text: reply.takeText(), calls: [call] }))[0] ?? '';
    },
  });

  async function exchange(fields: object): Promise<Utterance> {
    reply = new Reply();
    const body = {
      ...fields,
      session_id: sessionId,
      version: side.version,
      initial_state: Object.keys(initialState).length > 0 ? initialState : undefined,
      tool_proxy: scope?.address,
    };
    try {
      for await (const frame of framesOf(post(body, signal))) reply.add(frame);
    } catch (error) {
      const { text, calls } = reply.utterance;
      if (text !== '' || calls.length > 0)
        await host.abandon({ ...reply.utterance, calls: calls.filter(isNews) });
      throw error;
    }
    if (!reply.isGenuine) throw unreachable("the target's reply had no output, and no event that ends one");
    sessionId = reply.sessionId ?? sessionId;
    return reply.utterance;
  }

  function isNews(call: TargetCall): boolean {
    const index = served.indexOf(keyOf(call));
    return index < 0 || served.splice(index, 1).length === 0;
  }

  async function say(message: string): Promise<void> {
    let said = await exchange({ type: 'chat', message });
    while (toolMode === 'controlled' && said.calls.length > 0) {
      const results = await host.answer(said);
      if (sessionId === undefined)
        throw unreachable('the target called a tool before it announced a session');
      const tool_results = said.calls.map(({ id, tool }, index) => ({
        tool_call_id: id,
        name: tool,
        result: results[index],
        status: 'success',
      }));
      said = await exchange({ type: 'tool_result', tool_results });
    }
    await host.observe({ ...said, calls: said.calls.filter(isNews) });
  }

  return { say, close: () => scope?.close() };
}

async function readSnapshot(body: AsyncIterable<Uint8Array>): Promise<JsonObject | null> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of body) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > LARGEST_SNAPSHOT) return null;
  }
  const parsed = parseJson(bytes.toString());
  const isUsable =
    parsed.ok &&
    isRecord(parsed.value) &&
    !exceededLimit(parsed.value, { characters: LARGEST_SNAPSHOT, depth: 32 });
  return isUsable ? (parsed.value as JsonObject) : null;
}

/** An agent behind AgentRig's HTTP/SSE protocol, which docs/reference/targets.md describes. */
export async function httpTarget(
  side: Side,
  { toolMode, silenceSeconds }: Rig,
  { headers, secrets }: Credentials,
): Promise<Target> {
  const { location, options } = side;
  const send = (url: URL, more?: Partial<Request>) => request(url, { headers, silenceSeconds, ...more });
  const proxy = toolMode === 'proxy' ? await (await import('./tool-proxy.ts')).startToolProxy() : undefined;
  const post: Line['post'] = (body, signal) => send(urlAt(location, STREAM_PATH), { body, signal });
  const path = options.capability_path?.replace(/^\/?/, '/');
  return {
    secrets,
    async checkHealth() {
      const url = new URL(options.healthcheck_url ?? location);
      const own = url.origin === new URL(location).origin ? headers : {};
      for await (const _chunk of send(url, { headers: own, silenceSeconds: Math.min(silenceSeconds, 10) }))
        break;
    },
    ...(path && {
      capabilities: (signal) => readSnapshot(send(urlAt(location, path), { signal })).catch(() => null),
    }),
    open: (opening) => converse({ side, toolMode, proxy, post }, opening),
    close: () => proxy?.close(),
  };
}
