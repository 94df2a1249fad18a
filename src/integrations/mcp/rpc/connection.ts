// The MCP SDK's `Protocol` class and stdio transports are made for endpoints, and a proxy must relay exactly. They round
// long integers, drop a request whose id is one, take `inputResponses` out of any method's parameters, rewrite error
// codes, and close the connection on one oversized message. `sdk-limits.test.ts` shows each of these.
import { z } from 'zod';
import {
  isRecord,
  LongInteger,
  mergeExactJson,
  messageOf,
  recordOrEmpty,
  restoreExactNumbers,
  stringifyExactJson,
} from '../../../util/index.ts';
import { type JsonNode, ShapeError } from '../../message-formats/index.ts';
import { Cancellation, RemoteError, RpcError, type RpcErrorKind } from './errors.ts';
import { GUARDED_METHODS, META, metaOf, withMeta, withoutMeta } from './protocol.ts';

const objectSchema = z.custom<JsonNode>(isRecord);
const idSchema = z.union([z.string(), z.number(), z.instanceof(LongInteger)]);
const messageSchema = z.union([
  z.object({ id: idSchema.optional(), method: z.string(), params: objectSchema.nullish() }),
  z.object({ id: idSchema, result: objectSchema }),
  z.object({
    id: idSchema.nullish(),
    error: z.object({ code: z.number(), message: z.string(), data: z.unknown().optional() }),
  }),
]);

/** A request on its way through the proxy, in either direction. */
export interface RpcRequest {
  method: string;
  params: JsonNode;
  /** The id that the original sender gave the request. Subscription notifications refer to it. */
  senderId?: unknown;
  /** The parameters as they arrived, from which each number's exact spelling is restored. */
  originalParams?: JsonNode;
  signal?: AbortSignal;
  onProgress?: (progress: JsonNode) => void | Promise<void>;
  /** Overrides the connection's timeout. */
  timeoutSeconds?: number;
}

export type RequestHandler = (request: RpcRequest) => Promise<JsonNode>;

export function withParams(request: RpcRequest, changed: JsonNode): RpcRequest {
  return { ...request, params: { ...request.params, ...changed } };
}

/** Carries messages to one server. */
export interface McpTransport {
  send(message: JsonNode): void;
  /** Resolves when nothing of the server is left running. */
  close(): Promise<void>;
}

interface ConnectionOptions {
  /** Names the other side at the start of an error message. */
  label: string;
  /** How long the other side may be silent about a request. Progress restarts the clock. */
  timeoutSeconds: number;
  send(message: JsonNode): void;
  onRequest: RequestHandler;
  /** Later messages wait for this handler, so it must not wait for any of them. */
  onNotification(method: string, params: JsonNode): void | Promise<void>;
  /** Filters the parameters of progress and cancellation, which do not go to `onNotification`. */
  inspect?(params: JsonNode): Promise<JsonNode>;
  log(message: string): void;
}

interface PendingRequest extends RpcRequest {
  finish(outcome: JsonNode | RpcError): void;
  restartTimer(maxSeconds?: number): void;
  sawUnreadableLine?: boolean;
}

/** One end of a JSON-RPC connection. It assigns its own ids and progress tokens, so two connections' never collide. */
export class RpcConnection {
  private readonly pending = new Map<unknown, PendingRequest>();
  private readonly incoming = new Map<string, AbortController>();
  private readonly responses = new Set<Promise<void>>();
  private queue: Promise<void> = Promise.resolve();
  private lastId = 0;
  private closeError: RpcError | undefined;

  constructor(private readonly options: ConnectionOptions) {}

  request(request: RpcRequest): Promise<JsonNode> {
    const { method, params, originalParams, signal, onProgress } = request;
    const { timeoutSeconds = this.options.timeoutSeconds } = request;
    return new Promise((resolve, reject) => {
      if (this.closeError || signal?.aborted) return reject(this.closeError ?? signal?.reason);
      const id = ++this.lastId;
      let timer: NodeJS.Timeout | undefined;
      const finish = (outcome: JsonNode | RpcError): void => {
        this.pending.delete(id);
        clearTimeout(timer);
        signal?.removeEventListener('abort', onAbort);
        if (outcome instanceof RpcError) reject(outcome);
        else resolve(outcome);
      };
      const cancel = (error: RpcError): void => {
        const details = error instanceof Cancellation ? error.params : { reason: error.message };
        if (method !== 'initialize') this.notify('notifications/cancelled', { ...details, requestId: id });
        finish(error);
      };
      const onAbort = (): void =>
        cancel(signal?.reason instanceof Cancellation ? signal.reason : new Cancellation());
      const onTimeout = (seconds: number): void => {
        const cause = pending.sawUnreadableLine ? 'sent a line that could not be read, and ' : '';
        cancel(this.error('timeout', `${cause}did not answer ${method} within ${seconds} seconds`));
      };
      const restartTimer = (maxSeconds = timeoutSeconds): void => {
        const seconds = Math.min(maxSeconds, timeoutSeconds);
        clearTimeout(timer);
        timer = setTimeout(onTimeout, seconds * 1000, seconds);
      };
      const pending: PendingRequest = { ...request, finish, restartTimer };
      this.pending.set(id, pending);
      signal?.addEventListener('abort', onAbort);
      restartTimer();
      const sent = onProgress ? withMeta(params, { progressToken: id }) : params;
      this.options.send({ jsonrpc: '2.0', id, method, params: restoreExactNumbers(originalParams, sent) });
    });
  }

  notify(method: string, params?: JsonNode): void {
    if (!this.closeError) this.options.send({ jsonrpc: '2.0', method, params });
  }

  receive(message: unknown): void {
    this.enqueue(() => this.dispatch(message));
  }

  /** Reports a message that could not be read. If its id is known, the request with that id fails. */
  rejectMessage(id: unknown, problem: string, isRequest: boolean): void {
    const error = this.error('invalidRequest', problem);
    this.options.log(error.message);
    if (isRequest && id !== undefined) this.respond(id, error);
    else this.enqueue(() => this.pending.get(id)?.finish(error));
  }

  /** Fails one request, unless it has been answered. */
  failRequest(id: unknown, problem: string): void {
    this.enqueue(() => this.pending.get(id)?.finish(this.error('connectionClosed', problem)));
  }

  /** If the line may have been a response, `maxSeconds` limits how much longer the open requests wait. */
  noteUnreadableLine(maxSeconds?: number): void {
    for (const request of this.pending.values()) {
      request.sawUnreadableLine = true;
      if (maxSeconds !== undefined) request.restartTimer(maxSeconds);
    }
  }

  /** Fails all open requests, after handling the messages that have already arrived. */
  close(problem: string): void {
    this.enqueue(() => {
      this.closeError ??= this.error('connectionClosed', problem);
      for (const { finish } of this.pending.values()) finish(this.closeError);
      for (const controller of this.incoming.values()) controller.abort(this.closeError);
    });
  }

  /** Resolves when every request that has arrived is answered. */
  async idle(): Promise<void> {
    await this.queue;
    await Promise.all(this.responses);
  }

  private error(kind: RpcErrorKind, problem: string): RpcError {
    return new RpcError(kind, `${this.options.label} ${problem}.`);
  }

  private enqueue(work: () => void | Promise<void>): void {
    this.queue = this.queue
      .then(work)
      .catch((error) => this.options.log(`A message was dropped: ${messageOf(error)}`));
  }

  private async dispatch(received: unknown): Promise<void> {
    const raw = recordOrEmpty(received);
    const message = messageSchema.safeParse(raw).data;
    if (!message) {
      // A log line in JSON can have an `id` too.
      const id = raw.jsonrpc === undefined ? undefined : idSchema.safeParse(raw.id).data;
      return this.rejectMessage(id, 'sent a message that is not JSON-RPC', raw.method !== undefined);
    }
    const finish = this.pending.get(message.id)?.finish;
    if ('result' in message) return finish?.(message.result);
    if ('error' in message) return finish?.(new RemoteError(restoreExactNumbers(raw.error, message.error)));
    const params = message.params ?? {};
    if (message.id !== undefined) return this.handleRequest(message.id, message.method, params);
    // Without an id, a call would otherwise be relayed as a notification, past the guard.
    if (!GUARDED_METHODS.includes(message.method)) await this.handleNotification(message.method, params);
  }

  private async handleNotification(method: string, params: JsonNode): Promise<void> {
    const { inspect = async () => params, onNotification } = this.options;
    if (method === 'notifications/cancelled')
      return this.incoming
        .get(stringifyExactJson(params.requestId))
        ?.abort(new Cancellation(await inspect(params)));
    const isProgress = method === 'notifications/progress';
    const request = this.pending.get(isProgress ? params.progressToken : metaOf(params)[META.subscription]);
    request?.restartTimer();
    if (isProgress) return request?.onProgress?.(await inspect(params));
    // A subscription's id is this connection's own, and means nothing to the original sender.
    if (request?.senderId === undefined)
      return onNotification(method, withoutMeta(params, [META.subscription]));
    return onNotification(method, withMeta(params, { [META.subscription]: request.senderId }));
  }

  private handleRequest(id: unknown, method: string, params: JsonNode): void {
    const controller = new AbortController();
    const request: RpcRequest = {
      method,
      params,
      senderId: id,
      originalParams: params,
      signal: controller.signal,
    };
    const { progressToken } = metaOf(params);
    if (progressToken !== undefined)
      request.onProgress = (progress) =>
        this.notify('notifications/progress', mergeExactJson(progress, { progressToken }));
    this.incoming.set(stringifyExactJson(id), controller);
    const response: Promise<void> = this.options
      .onRequest(request)
      .catch(toRpcError)
      .then((outcome) => {
        this.incoming.delete(stringifyExactJson(id));
        this.responses.delete(response);
        if (!controller.signal.aborted) this.respond(id, outcome);
      })
      .catch((error) => this.respond(id, toRpcError(error)));
    this.responses.add(response);
  }

  private respond(id: unknown, outcome: JsonNode | RpcError): void {
    const body = outcome instanceof RpcError ? { error: outcome.fields } : { result: outcome };
    this.options.send({ jsonrpc: '2.0', id, ...body });
  }
}

function toRpcError(error: unknown): RpcError {
  if (error instanceof RpcError) return error;
  const what = error instanceof ShapeError ? 'could not read a message' : 'failed';
  return new RpcError('internal', `Mantlet ${what}, and let nothing through: ${messageOf(error)}.`);
}
