import { timingSafeEqual } from 'node:crypto';
import { createServer as createHttpServer, type Server as HttpServer } from 'node:http';
import { createServer, type Server, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import {
  oneLineMessage,
  parseExactJson,
  recordOrEmpty,
  sha256,
  stringifyExactJson,
} from '../../util/index.ts';
import { type HookClient, isHookClient } from './clients/all-clients.ts';
import { type HookService, refusalReply } from './hook-service.ts';
import type { HookReply } from './protocol.ts';

/** Undefined if the text is not JSON, which the service then refuses. */
export function parsePayload(payload: string): unknown {
  try {
    return parseExactJson(payload.replace(/^\ufeff/, ''));
  } catch {
    return undefined;
  }
}

/** What the hook's process prints, and its exit code. */
export function printedReply({ output, error, exitCode }: HookReply) {
  return {
    // Gemini CLI ignores the exit code of a hook that prints JSON.
    stdout: exitCode ? '' : `${stringifyExactJson(output)}\n`,
    stderr: error ? `${error}\n` : '',
    exitCode: exitCode ?? 0,
  };
}

/** A request is the line `CLIENT BYTES`, and then the payload. A named pipe cannot be half closed to mark its end. */
async function readRequest(socket: Socket): Promise<{ client: string; payload: string }> {
  const chunks: Buffer[] = [];
  let received = 0;
  for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
    chunks.push(chunk);
    received += chunk.length;
    const [header = '', client = '', bytes] =
      /^(\S+) (\d+)\n/.exec(chunks[0]?.toString('latin1', 0, 64) ?? '') ?? [];
    if (received >= header.length + Number(bytes))
      return { client, payload: Buffer.concat(chunks).toString('utf8', header.length) };
  }
  throw new Error('It was cut short.');
}

/** Answers the processes of command hooks, which start too often to load the guard themselves. */
export function createSocketServer(service: HookService): Server {
  async function answer(socket: Socket): Promise<HookReply> {
    const { client, payload } = await readRequest(socket);
    return isHookClient(client)
      ? service.answer(client, parsePayload(payload))
      : refusalReply('Unknown client.');
  }
  return createServer(async (socket) => {
    // The hook may have been ended by its client.
    socket.on('error', () => {});
    const reply = await answer(socket).catch((error) => refusalReply(oneLineMessage(error)));
    socket.end(JSON.stringify(printedReply(reply)));
  });
}

/** The token is in a file that the agent can read, so HTTP never carries the user's words. */
const HTTP_EVENTS = /^(?:PreToolUse|PostToolUse|PostToolUseFailure)$/;
const HTTP_CLIENT: HookClient = 'claude-code';
/** This is longer than clients keep an idle connection, so that the client is the one to close it. */
const KEEP_ALIVE_MS = 120_000;

/** Answers Claude Code's HTTP hooks. Any status but 200 makes it block the call. */
export function createHttpHookServer(service: HookService, token: string): HttpServer {
  const expected = Buffer.from(sha256(`Bearer ${token}`));
  return createHttpServer({ keepAliveTimeout: KEEP_ALIVE_MS }, async (request, response) => {
    if (!timingSafeEqual(Buffer.from(sha256(request.headers.authorization ?? '')), expected))
      return response.writeHead(401).end('The token is wrong. Run `mantlet hook install` again.');
    const payload = parsePayload(await text(request).catch(() => ''));
    if (!HTTP_EVENTS.test(String(recordOrEmpty(payload).hook_event_name)))
      return response.writeHead(400).end('Only the events of a tool call are taken over HTTP.');
    const { output, error, exitCode } = await service.answer(HTTP_CLIENT, payload, { mayBeForged: true });
    if (exitCode) return response.writeHead(400).end(error);
    return response.writeHead(200, { 'content-type': 'application/json' }).end(stringifyExactJson(output));
  });
}
