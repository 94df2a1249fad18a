import { MantletError, oneLineMessage, StorageError } from '../index.ts';

/** An error that is sent to an HTTP client, with a status and a machine-readable code. */
export class HttpError extends MantletError {
  constructor(
    readonly status: 400 | 401 | 403 | 404 | 409 | 413 | 415 | 426 | 500 | 502 | 503 | 504,
    readonly code: string,
    shortMessage: string,
    hint?: string,
  ) {
    super(shortMessage, { hint });
  }

  /** Converts any error. A `MantletError` is bad input, and an unknown error is a bug in Mantlet. */
  static from(error: unknown): HttpError {
    if (error instanceof HttpError) return error;
    // Its message holds a path on the server, which an agent should not learn.
    if (error instanceof StorageError)
      return new HttpError(503, 'storage_failed', "The server's store cannot be used.", error.hint);
    if (error instanceof MantletError)
      return new HttpError(400, 'invalid_request', error.shortMessage, error.hint);
    const message = 'Mantlet failed, so nothing was let through.';
    return new HttpError(500, 'internal_error', message, "See the server's log.");
  }

  /** The official OpenAI and Anthropic clients both read this shape. */
  toJSON(): { type: 'error'; error: { type: string; code: string; message: string } } {
    const type = this.status < 500 ? 'invalid_request_error' : 'api_error';
    return { type: 'error', error: { type, code: this.code, message: oneLineMessage(this) } };
  }
}
