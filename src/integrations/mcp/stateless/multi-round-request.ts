import { recordOrEmpty } from '../../../util/index.ts';
import type { JsonNode } from '../../message-formats/index.ts';
import type { RequestHandler, RpcRequest } from '../rpc/connection.ts';
import { RpcError } from '../rpc/errors.ts';

interface Question {
  request: JsonNode;
  resolve(answer: JsonNode): void;
  reject(error: RpcError): void;
}

/** A request that keeps running across the round trips in which a stateless client answers questions. */
export class MultiRoundRequest {
  hasResult = false;
  private readonly controller = new AbortController();
  /** Aborts when the request is over, for whatever reason. */
  readonly signal = this.controller.signal;
  private readonly result: Promise<JsonNode>;
  private readonly questions = new Map<string, Question>();
  private questionCount = 0;
  private onQuestion = (): void => undefined;
  private expiry: NodeJS.Timeout | undefined;

  /** `timeoutSeconds` is how long the client has to come back with its answers. */
  constructor(
    work: RequestHandler,
    private latest: RpcRequest,
    private readonly timeoutSeconds: number,
  ) {
    const onProgress = latest.onProgress && ((progress: JsonNode) => this.latest.onProgress?.(progress));
    // The work starts later, because it may ask a question before the caller has stored this object.
    this.result = Promise.resolve().then(() => work({ ...latest, signal: this.signal, onProgress }));
    this.result.catch(() => undefined).then(() => Object.assign(this, { hasResult: true }));
  }

  ask(request: JsonNode): Promise<JsonNode> {
    return new Promise((resolve, reject) => {
      this.questions.set(`question-${this.questionCount++}`, { request, resolve, reject });
      this.onQuestion();
    });
  }

  /** Takes the client's answers, and waits for the result or for more questions. */
  async nextRound(requestState: unknown, request: RpcRequest): Promise<JsonNode> {
    clearTimeout(this.expiry);
    this.latest = request;
    request.signal?.addEventListener('abort', () => this.end(request.signal?.reason));
    if (request.signal?.aborted) this.end();
    for (const [key, answer] of Object.entries(recordOrEmpty(request.params.inputResponses))) {
      this.questions.get(key)?.resolve(recordOrEmpty(answer));
      this.questions.delete(key);
    }

    const hasQuestion = new Promise<undefined>((resolve) => {
      this.onQuestion = () => resolve(undefined);
      if (this.questions.size > 0) resolve(undefined);
    });
    const result = await Promise.race([this.result, hasQuestion]).catch((error) => {
      this.end();
      throw error;
    });
    if (result) {
      this.end();
      return result;
    }
    this.expiry = setTimeout(() => this.end(), this.timeoutSeconds * 1000).unref();
    const inputRequests = Object.fromEntries([...this.questions].map(([key, { request }]) => [key, request]));
    return { resultType: 'input_required', inputRequests, requestState };
  }

  private end(reason?: unknown): void {
    const error = new RpcError('connectionClosed', 'The client gave no answer.');
    for (const { reject } of this.questions.values()) reject(error);
    this.questions.clear();
    this.controller.abort(reason ?? error);
  }
}
