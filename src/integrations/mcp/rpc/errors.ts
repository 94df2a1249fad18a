export const RPC_CODES = {
  invalidRequest: -32_600,
  methodNotFound: -32_601,
  invalidParams: -32_602,
  internal: -32_603,
  connectionClosed: -32_000,
  timeout: -32_001,
  unsupportedVersion: -32_022,
} as const;

/** An error as JSON-RPC carries it. */
export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
  }
}

/** One that the other side sent, so that its text is theirs. `given` is the error as it arrived. */
export class RemoteError extends RpcError {
  constructor(
    code: number,
    message: string,
    data: unknown,
    readonly given: unknown,
  ) {
    super(code, message, data);
  }
}

/** Why a request's signal aborted, when its sender cancelled it. `params` are those of the notification. */
export class Cancellation extends RpcError {
  constructor(readonly params: Record<string, unknown> = { reason: 'The request was cancelled.' }) {
    super(RPC_CODES.connectionClosed, 'The request was cancelled.');
  }
}
