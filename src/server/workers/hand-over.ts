import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import type { Context, MiddlewareHandler } from 'hono';
import type { ServeSettings } from '../../config/index.ts';
import { settingsOf } from '../../guard/index.ts';
import { maxSizeOf, type SessionLimits, type SessionService, TooMuchWork } from '../../sessions/index.ts';
import { decompressBody, HttpError, readRequestChunks, setDecompressedBody } from '../../util/http/index.ts';
import { sum } from '../../util/index.ts';
import type { Work } from './classify.ts';
import type { WorkerPool } from './worker-pool.ts';
import { WorkerFailed, type WorkerRequest } from './worker-process.ts';

export interface HandOverOptions {
  service: SessionService;
  settings: ServeSettings & SessionLimits;
  /** Only the main process has workers. */
  workers?: WorkerPool;
}

/** These describe one connection. */
const CONNECTION_HEADERS = /^(?:connection|keep-alive|transfer-encoding|trailer|expect)$/;

/** How long a step that leaves a process waits for a locked store. */
const JOURNAL_TIMEOUT_MS = 10_000;

/** The session's next step may run in another process, whose events must not be stored before these. */
async function storePendingEvents({ journal }: SessionService): Promise<void> {
  if (journal.hasPending) await journal.writeUnlessStuck(JOURNAL_TIMEOUT_MS);
}

const withoutConnection = (headers: IncomingHttpHeaders): IncomingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !CONNECTION_HEADERS.test(name)));

const sizeOf = (chunks: Buffer[]): number => sum(chunks.map(({ length }) => length));

/** Whether this process can parse the body without keeping others waiting. A compressed one counts by its content. */
async function isSmall(request: IncomingMessage, work: Work, settings: HandOverOptions['settings']) {
  const chunks = await readRequestChunks(request, settings.maxBody);
  const maxBytes = maxSizeOf(work.kind === 'history' ? 'history' : 'content', settings);
  if (sizeOf(chunks) > maxBytes) return false;
  const encoding = work.kind === 'history' && request.headers['content-encoding'];
  if (!encoding || maxBytes >= settings.maxBody * 1e6) return true;
  try {
    setDecompressedBody(request, await decompressBody(Buffer.concat(chunks), encoding, maxBytes / 1e6));
    return true;
  } catch (error) {
    if (error instanceof HttpError && error.status === 413) return false;
    throw error;
  }
}

async function requestFor({ incoming, outgoing }: HttpBindings, work: Work, maxBody: number) {
  const body = await readRequestChunks(incoming, maxBody);
  const headers = { ...withoutConnection(incoming.headers), 'content-length': String(sizeOf(body)) };
  const request: WorkerRequest = { method: incoming.method, path: incoming.url, headers, body };
  // A step of the API is finished whether or not its client waits, but a model need not answer nobody.
  if (work.kind !== 'history') return request;
  const controller = new AbortController();
  if (outgoing.destroyed) controller.abort('closed');
  outgoing.once('close', () => outgoing.writableFinished || controller.abort('closed'));
  return { ...request, signal: controller.signal };
}

async function relay(reply: IncomingMessage, { outgoing }: HttpBindings, work: Work): Promise<Response> {
  const status = reply.statusCode ?? 502;
  const headers = withoutConnection(reply.headers);
  // The session must be corrected for a step that failed before its client hears of the failure.
  if (work.kind === 'content' && status >= 400) {
    const body = await buffer(reply).catch(() => Promise.reject(new WorkerFailed()));
    return new Response(new Uint8Array(body), { status, headers: headers as Record<string, string> });
  }
  outgoing.writeHead(status, headers);
  if (!headers['content-length']) outgoing.flushHeaders();
  // If either side fails, the pipeline closes the client's connection, and there is nobody left to tell.
  pipeline(reply, outgoing).catch(() => {});
  return RESPONSE_ALREADY_SENT;
}

/**
 * Lets a request go on in this process only if it is quick. The main process hands any other to a worker, as the bytes
 * that came, and a worker refuses one that is too large for it.
 */
export function handOver(
  { service, settings, workers }: HandOverOptions,
  classify: (c: Context) => Work,
  beforeHandOver?: (session: string) => Promise<void>,
): MiddlewareHandler {
  return async (c, next) => {
    const env: HttpBindings = c.env;
    const work = classify(c);
    const fits = await isSmall(env.incoming, work, settings);
    const { session } = work;
    if (!workers) {
      if (!fits) throw new TooMuchWork();
      await next();
      return session ? storePendingEvents(service) : undefined;
    }

    // A classifier computes on the thread that calls it.
    const needsModel = work.hasContent && settingsOf(service.guard).classifier !== undefined;
    if (work.kind !== 'console' && fits && !needsModel && !(session && workers.outgrown.has(session))) {
      await next();
      if (!(c.error instanceof TooMuchWork)) return;
      c.error = undefined;
      c.res = undefined;
      if (session) workers.outgrown.set(session, true);
    }

    if (session) {
      await beforeHandOver?.(session);
      await storePendingEvents(service);
    }
    const request = await requestFor(env, work, settings.maxBody);
    const reply = await (work.kind === 'console'
      ? workers.sendToConsole(request)
      : workers.sendToGuard(request, { kind: work.kind, session }));
    c.res = await relay(reply, env, work);
  };
}
