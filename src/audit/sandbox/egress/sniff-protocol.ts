import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { createServer } from 'node:tls';

const TLS_HANDSHAKE = 0x16;
const MAX_BYTES = 65_536;
const REQUEST_LINE = /^[A-Z-]{3,20} \S+ HTTP\/1\.[01]\r?\n/;
const PARTIAL_REQUEST_LINE = /^[A-Z-]{1,20}(?: \S*(?: [HTP/.01]{0,8}\r?)?)?$/;

interface Sniffed {
  kind: 'http' | 'tls' | 'tcp';
  serverName?: string;
  /** What was read. It is empty if the agent sent nothing. */
  bytes: Buffer;
}

/** The server has no certificate, so a valid ClientHello without a server name fails with this error. */
const NO_SERVER_NAME = /no shared cipher|no suitable signature algorithm/i;

/**
 * Returns a stream whose ClientHello OpenSSL reads, however it is split. Nothing is sent to the client. `hello` is
 * undefined if the ClientHello is malformed.
 */
export function clientHelloReader(onResult: (hello?: { name?: string }) => void): Duplex {
  const stream = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });
  createServer({ SNICallback: (name) => onResult({ name }) })
    .on('tlsClientError', ({ message }) => onResult(NO_SERVER_NAME.test(message) ? {} : undefined))
    .emit('connection', stream);
  return stream;
}

/** Reads until the protocol is known, or the agent has been silent for `timeoutMs`. The socket is left paused. */
export function sniffProtocol(socket: Socket, timeoutMs?: number): Promise<Sniffed> {
  return new Promise((resolve) => {
    let bytes = Buffer.alloc(0);
    let isDone = false;
    let hello: Duplex | undefined;
    const finish = (kind: Sniffed['kind'], serverName?: string): void => {
      if (isDone) return;
      isDone = true;
      clearTimeout(timer);
      socket.pause().off('data', read).off('end', giveUp).off('close', giveUp);
      setImmediate(() => hello?.destroy());
      resolve({ kind, serverName, bytes });
    };
    const giveUp = (): void => finish('tcp');
    const timer = timeoutMs === undefined ? undefined : setTimeout(() => hello ?? giveUp(), timeoutMs);

    function read(chunk: Buffer): void {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes[0] === TLS_HANDSHAKE) {
        hello ??= clientHelloReader((result) => (result ? finish('tls', result.name) : giveUp()));
        hello.push(chunk);
      } else if (REQUEST_LINE.test(bytes.toString('latin1'))) finish('http');
      else if (!PARTIAL_REQUEST_LINE.test(bytes.toString('latin1'))) giveUp();
      if (bytes.length > MAX_BYTES) giveUp();
    }
    socket.on('data', read).on('end', giveUp).on('close', giveUp).resume();
  });
}
