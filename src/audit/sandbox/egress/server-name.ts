import { Duplex } from 'node:stream';
import { createServer } from 'node:tls';

/** The server has no certificate, so a valid ClientHello without a server name fails with this error. */
const NO_SERVER_NAME = /no shared cipher|no suitable signature algorithm/i;

/** Reads the server name from a TLS ClientHello with OpenSSL, however it is split. Nothing is sent to the client. */
export class ClientHelloReader {
  private readonly stream = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });

  /** `hello` is undefined if the ClientHello is malformed. */
  constructor(onResult: (hello?: { name?: string }) => void) {
    createServer({ SNICallback: (name) => onResult({ name }) })
      .on('tlsClientError', ({ message }) => onResult(NO_SERVER_NAME.test(message) ? {} : undefined))
      .emit('connection', this.stream);
  }

  push(chunk: Buffer): void {
    this.stream.push(chunk);
  }

  close(): void {
    this.stream.destroy();
  }
}
