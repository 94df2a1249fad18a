import { z } from 'zod';
import { isRecord, LongInteger, mergeWire, messageOf, stringifyWire } from '../../../util/index.ts';
import { type Node, ShapeError } from '../../message-formats/index.ts';
import { likeGiven } from '../exact-fields.ts';
import { META, metaOf, withMeta, withoutMeta } from './protocol.ts';
import { Cancellation, RemoteError, RPC_CODES, RpcError } from './errors.ts';

export type Id = string | number | LongInteger;

/** What goes with a request, in whichever direction it travels. */
export interface Flight {
  /** Of a request that has arrived. One that is sent on keeps it, for the notifications that name it. */
  id?: Id;
  /** Its parameters as they arrived. */
  given?: Node;
  signal?: AbortSignal;
  onProgress?: (progress: Node) => void | Promise<void>;
}

export interface PeerOptions {
  /** Names the other side at the start of an error. */
  label: string;
  send(message: Node): void;
  onRequest(method: string, params: Node, flight: Flight): Promise<Node>;
  /** Later messages wait for it, so it must not wait for any of them. */
  onNotification(method: string, params: Node): void | Promise<void>;
  /** Is given the parameters of progress and of cancellations, which do not go to `onNotification`. */
  inspect?(params: Node): Promise<Node>;
  log(message: string): void;
}

interface Pending extends Flight {
  settle(outcome: Node | RpcError): void;
  /** Starts the wait afresh, for at most this long. */
  waitAgain(seconds?: number): void;
  /** Something unreadable came while it waited, which a timeout's message then says. */
  hasMetGarbage?: boolean;
}

const node = z.custom<Node>(isRecord);
const idSchema = z.union([z.string(), z.number(), z.instanceof(LongInteger)]);
const messageSchema = z.union([
  z.object({ id: idSchema.optional(), method: z.string(), params: node.nullish() }),
  z.object({ id: idSchema, result: node }),
  z.object({
    id: idSchema.nullish(),
    error: z.object({ code: z.number(), message: z.string(), data: z.unknown().optional() }),
  }),
]);

/** The client's requests that the guard judges. Sent with no id, one is still no notification. */
const JUDGED = /^(?:tools\/call|resources\/read)$/;

/** One end of a JSON-RPC connection. Ids and progress tokens are its own, so that those of two peers never meet. */
export class Peer {
  private readonly pending = new Map<Id, Pending>();
  private readonly serving = new Map<string, AbortController>();
  private readonly replies = new Set<Promise<void>>();
  private inOrder: Promise<void> = Promise.resolve();
  private lastId = 0;
  private closure: RpcError | undefined;

  constructor(private readonly options: PeerOptions) {}

  /** `seconds` is how long the other side may be silent. Progress counts as speaking. */
  request(
    method: string,
    params: Node,
    { id: senderId, given, signal, onProgress, seconds }: Flight & { seconds: number },
  ): Promise<Node> {
    return new Promise((resolve, reject) => {
      if (this.closure || signal?.aborted) return reject(this.closure ?? signal?.reason);
      const id = ++this.lastId;
      let timer: NodeJS.Timeout | undefined;
      const settle = (outcome: Node | RpcError): void => {
        this.pending.delete(id);
        clearTimeout(timer);
        signal?.removeEventListener('abort', onAbort);
        if (outcome instanceof RpcError) reject(outcome);
        else resolve(outcome);
      };
      const giveUp = (error: RpcError): void => {
        if (method !== 'initialize')
          this.notify('notifications/cancelled', {
            ...(error instanceof Cancellation ? error.params : { reason: error.message }),
            requestId: id,
          });
        settle(error);
      };
      const onAbort = (): void =>
        giveUp(signal?.reason instanceof Cancellation ? signal.reason : new Cancellation());
      const waitAgain = (most = seconds): void => {
        const wait = Math.min(most, seconds);
        clearTimeout(timer);
        timer = setTimeout(() => {
          const excuse = this.pending.get(id)?.hasMetGarbage
            ? 'sent a line that could not be read, and '
            : '';
          const problem = `${this.options.label} ${excuse}did not answer ${method} within ${wait} seconds.`;
          giveUp(new RpcError(RPC_CODES.timeout, problem));
        }, wait * 1000);
      };
      this.pending.set(id, { id: senderId, settle, waitAgain, onProgress });
      signal?.addEventListener('abort', onAbort);
      waitAgain();
      const tracked = onProgress ? withMeta(params, { progressToken: id }) : params;
      this.options.send({ jsonrpc: '2.0', id, method, params: given ? likeGiven(given, tracked) : tracked });
    });
  }

  notify(method: string, params?: Node): void {
    if (!this.closure) this.options.send({ jsonrpc: '2.0', method, params });
  }

  /** Takes what the other side sent. */
  receive(message: unknown): void {
    for (const each of Array.isArray(message) ? message : [message]) this.inTurn(() => this.dispatch(each));
  }

  /** A message could not be read. If its id is known, whoever waits for it is told. */
  reject(id: Id | undefined, problem: string, { isRequest }: { isRequest: boolean }): void {
    const error = new RpcError(RPC_CODES.invalidRequest, `${this.options.label} ${problem}.`);
    this.options.log(error.message);
    if (isRequest) this.answer(id ?? null, error);
    else this.inTurn(() => this.pending.get(id ?? '')?.settle(error));
  }

  /** Ends one request, unless it has been answered. */
  abandon(id: Id, problem: string): void {
    this.inTurn(() =>
      this.pending
        .get(id)
        ?.settle(new RpcError(RPC_CODES.connectionClosed, `${this.options.label} ${problem}.`)),
    );
  }

  /** Something unreadable came. With `seconds`, it may have been meant as an answer, so none is waited for longer. */
  noteGarbage(seconds?: number): void {
    for (const waiting of this.pending.values()) {
      waiting.hasMetGarbage = true;
      if (seconds !== undefined) waiting.waitAgain(seconds);
    }
  }

  /** The other side is gone. What it had already sent is dealt with first. */
  close(problem: string): void {
    this.inTurn(() => {
      this.closure ??= new RpcError(RPC_CODES.connectionClosed, `${this.options.label} ${problem}.`);
      for (const { settle } of [...this.pending.values()]) settle(this.closure);
      for (const controller of this.serving.values()) controller.abort(this.closure);
    });
  }

  /** Resolves when every request that has arrived is answered. */
  async idle(): Promise<void> {
    await this.inOrder;
    await Promise.all(this.replies);
  }

  private inTurn(work: () => void | Promise<void>): void {
    this.inOrder = this.inOrder
      .then(work)
      .catch((error) => this.options.log(`A message was dropped: ${messageOf(error)}`));
  }

  private async dispatch(raw: unknown): Promise<void> {
    const parsed = messageSchema.safeParse(raw);
    if (!parsed.success) {
      const { jsonrpc, id, method } = isRecord(raw) ? raw : ({} as Node);
      // A log line in JSON can have an `id` too.
      const known = jsonrpc === undefined ? undefined : idSchema.safeParse(id).data;
      return this.reject(known, 'sent a message that is not JSON-RPC', {
        isRequest: known !== undefined && method !== undefined,
      });
    }
    const message = parsed.data;
    if ('result' in message) return this.pending.get(message.id)?.settle(message.result);
    if ('error' in message) {
      const { code, message: text, data } = message.error;
      return this.pending
        .get(message.id ?? '')
        ?.settle(new RemoteError(code, text, data, (raw as Node).error));
    }
    const { id, method } = message;
    const params = message.params ?? {};
    if (id !== undefined) return this.serve(id, method, params);
    if (!JUDGED.test(method)) await this.hear(method, params);
  }

  private async hear(method: string, params: Node): Promise<void> {
    const { inspect = async (same: Node) => same, onNotification } = this.options;
    if (method === 'notifications/cancelled') {
      const controller = this.serving.get(stringifyWire(params.requestId));
      return controller?.abort(new Cancellation(await inspect(params)));
    }
    if (method === 'notifications/progress') {
      const waiting = this.pending.get(params.progressToken as Id);
      waiting?.waitAgain();
      return waiting?.onProgress?.(await inspect(params));
    }
    const subscription = metaOf(params)[META.subscription];
    if (subscription === undefined) return onNotification(method, params);
    // It names an open request by this peer's id, which means nothing to whoever the request came from.
    const waiting = this.pending.get(subscription as Id);
    waiting?.waitAgain();
    return onNotification(
      method,
      waiting?.id === undefined
        ? withoutMeta(params, [META.subscription])
        : withMeta(params, { [META.subscription]: waiting.id }),
    );
  }

  private serve(id: Id, method: string, params: Node): void {
    const controller = new AbortController();
    const { signal } = controller;
    const { progressToken } = metaOf(params);
    const onProgress = (progress: Node): void =>
      this.notify('notifications/progress', mergeWire(progress, { progressToken }));
    this.serving.set(stringifyWire(id), controller);
    const reply: Promise<void> = this.options
      .onRequest(method, params, {
        id,
        given: params,
        signal,
        onProgress: progressToken === undefined ? undefined : onProgress,
      })
      .catch(toRpcError)
      .then((outcome) => {
        this.serving.delete(stringifyWire(id));
        this.replies.delete(reply);
        if (!signal.aborted) this.answer(id, outcome);
      })
      .catch((error) => this.answer(id, toRpcError(error)));
    this.replies.add(reply);
  }

  private answer(id: Id | null, outcome: Node | RpcError): void {
    const body = outcome instanceof RpcError ? { error: fieldsOf(outcome) } : { result: outcome };
    this.options.send({ jsonrpc: '2.0', id, ...body });
  }
}

function fieldsOf(error: RpcError): Node {
  const fields = { code: error.code, message: error.message, data: error.data };
  return error instanceof RemoteError ? likeGiven(error.given, fields) : fields;
}

function toRpcError(error: unknown): RpcError {
  if (error instanceof RpcError) return error;
  const what = error instanceof ShapeError ? 'could not read a message' : 'failed';
  return new RpcError(RPC_CODES.internal, `Mantlet ${what}, and let nothing through: ${messageOf(error)}.`);
}
