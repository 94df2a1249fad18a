import type { JsonNode } from '../../message-formats/index.ts';

const RPC_CODES = {
  invalidRequest: -32_600,
  methodNotFound: -32_601,
  invalidParams: -32_602,
  internal: -32_603,
  connectionClosed: -32_000,
  timeout: -32_001,
  unsupportedVersion: -32_022,
};
export type RpcErrorKind = keyof typeof RPC_CODES;

export class RpcError extends Error {
  /** The `error` object of the JSON-RPC response. */
  fields: JsonNode;

  constructor(kind: RpcErrorKind, message: string, data?: unknown) {
    super(message);
    this.fields = { code: RPC_CODES[kind], message, data };
  }

  is(kind: RpcErrorKind): boolean {
    return Number(this.fields.code) === RPC_CODES[kind];
  }
}

/** An error that the other side sent. Its text is untrusted. */
export class RemoteError extends RpcError {
  constructor(fields: JsonNode) {
    super('internal', String(fields.message));
    this.fields = fields;
  }
}

/** The abort reason of a request that its sender cancelled. `params` are those of the notification. */
export class Cancellation extends RpcError {
  constructor(readonly params: JsonNode = { reason: 'The request was cancelled.' }) {
    super('connectionClosed', 'The request was cancelled.');
  }
}
