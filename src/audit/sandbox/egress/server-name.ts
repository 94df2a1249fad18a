import { Duplex } from 'node:stream';
import { createServer } from 'node:tls';

/** With no certificate, this is how far a sound hello that names no server gets. */
const NAMELESS = /no shared cipher|no suitable signature algorithm/i;

/** Has OpenSSL read the start of a TLS connection, however it is split. Nothing is sent back. */
export class HelloReader {
  private readonly wire = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });

  /** `hello` is undefined if it is malformed. */
  constructor(onResult: (hello?: { name?: string }) => void) {
    createServer({ SNICallback: (name) => onResult({ name }) })
      .on('tlsClientError', ({ message }) => onResult(NAMELESS.test(message) ? {} : undefined))
      .emit('connection', this.wire);
  }

  push(chunk: Buffer): void {
    this.wire.push(chunk);
  }

  close(): void {
    this.wire.destroy();
  }
}
