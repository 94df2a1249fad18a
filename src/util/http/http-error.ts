import { lineOf, MantletError, StorageError } from '../index.ts';

/** An error that an HTTP client is told, with a status and a code for programs. */
export class Refusal extends MantletError {
  constructor(
    readonly status: 400 | 401 | 403 | 404 | 409 | 413 | 415 | 500 | 502 | 503 | 504,
    readonly code: string,
    shortMessage: string,
    hint?: string,
  ) {
    super(shortMessage, { hint });
  }

  /** Anything that is not already one is bad input, or a fault of Mantlet's own. */
  static from(error: unknown): Refusal {
    if (error instanceof Refusal) return error;
    // Its message has a path of the server's, which an agent need not learn.
    if (error instanceof StorageError)
      return new Refusal(503, 'storage_failed', "The server's store cannot be used.", error.hint);
    return error instanceof MantletError
      ? new Refusal(400, 'invalid_request', error.shortMessage, error.hint)
      : new Refusal(
          500,
          'internal_error',
          'Mantlet failed, so nothing was let through.',
          "See the server's log.",
        );
  }

  /** The official OpenAI and Anthropic clients both read this shape. */
  toJSON(): { type: 'error'; error: { type: string; code: string; message: string } } {
    const type = this.status < 500 ? 'invalid_request_error' : 'api_error';
    return { type: 'error', error: { type, code: this.code, message: lineOf(this) } };
  }
}
