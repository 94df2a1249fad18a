import { isRecord } from '../../../util/index.ts';
import type { Node } from '../../message-formats/index.ts';
import type { Flight } from '../rpc/connection.ts';
import { RPC_CODES, RpcError } from '../rpc/errors.ts';

interface Question {
  request: Node;
  resolve(answer: Node): void;
  reject(error: RpcError): void;
}

/** One request's work, which goes on across the round trips in which a stateless client answers questions. */
export class Job {
  isDone = false;
  private readonly controller = new AbortController();
  /** Aborts when the job is over, however that came about. */
  readonly signal = this.controller.signal;
  private readonly result: Promise<Node>;
  private readonly questions = new Map<string, Question>();
  private asked = 0;
  private onQuestion = (): void => undefined;
  private expiry: NodeJS.Timeout | undefined;

  /** `seconds` is how long the client has to come back with its answers. */
  constructor(
    work: (flight: Flight) => Promise<Node>,
    private flight: Flight,
    private readonly seconds: number,
  ) {
    const onProgress: Flight['onProgress'] =
      flight.onProgress && ((progress) => this.flight.onProgress?.(progress));
    // Not at once, since the work may ask a question before its caller has the job.
    this.result = Promise.resolve().then(() => work({ ...flight, signal: this.signal, onProgress }));
    this.result.catch(() => undefined).then(() => Object.assign(this, { isDone: true }));
  }

  ask(request: Node): Promise<Node> {
    return new Promise((resolve, reject) => {
      this.questions.set(`question-${this.asked++}`, { request, resolve, reject });
      this.onQuestion();
    });
  }

  /** Takes the client's answers, and waits for the result or for more questions. */
  async advance(answers: Node, flight: Flight): Promise<{ result: Node } | { questions: Node }> {
    clearTimeout(this.expiry);
    this.flight = flight;
    flight.signal?.addEventListener('abort', () => this.end(flight.signal?.reason));
    if (flight.signal?.aborted) this.end();
    for (const [key, answer] of Object.entries(answers)) {
      this.questions.get(key)?.resolve(isRecord(answer) ? answer : {});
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
      return { result };
    }
    this.expiry = setTimeout(() => this.end(), this.seconds * 1000).unref();
    return { questions: Object.fromEntries([...this.questions].map(([key, { request }]) => [key, request])) };
  }

  private end(reason?: unknown): void {
    const error = new RpcError(RPC_CODES.connectionClosed, 'The client gave no answer.');
    for (const { reject } of this.questions.values()) reject(error);
    this.questions.clear();
    this.controller.abort(reason ?? error);
  }
}
