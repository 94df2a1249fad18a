import type { Socket } from 'node:net';
import { HelloReader } from './server-name.ts';

const TLS_HANDSHAKE = 0x16;
const LONGEST = 65_536;
const REQUEST_LINE = /^[A-Z-]{3,20} \S+ HTTP\/1\.[01]\r?\n/;
const REQUEST_LINE_SO_FAR = /^[A-Z-]{1,20}(?: \S*(?: [HTP/.01]{0,8}\r?)?)?$/;

/** How a connection begins. `bytes` is empty if the agent said nothing. */
export interface Opening {
  kind: 'http' | 'tls' | 'tcp';
  serverName?: string;
  bytes: Buffer;
}

/** Reads until it can tell, and leaves the socket paused. With `patience`, silence for that long settles it too. */
export function readOpening(socket: Socket, patience?: number): Promise<Opening> {
  return new Promise((resolve) => {
    let bytes = Buffer.alloc(0);
    let isSettled = false;
    let hello: HelloReader | undefined;
    const settle = (kind: Opening['kind'], serverName?: string): void => {
      if (isSettled) return;
      isSettled = true;
      clearTimeout(timer);
      socket.pause().off('data', read).off('end', giveUp).off('close', giveUp);
      setImmediate(() => hello?.close());
      resolve({ kind, serverName, bytes });
    };
    const giveUp = (): void => settle('tcp');
    const timer = patience === undefined ? undefined : setTimeout(() => hello ?? giveUp(), patience);

    function read(chunk: Buffer): void {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes[0] === TLS_HANDSHAKE) {
        hello ??= new HelloReader((result) => (result ? settle('tls', result.name) : giveUp()));
        hello.push(chunk);
      } else if (REQUEST_LINE.test(bytes.toString('latin1'))) settle('http');
      else if (!REQUEST_LINE_SO_FAR.test(bytes.toString('latin1'))) giveUp();
      if (bytes.length > LONGEST) giveUp();
    }
    socket.on('data', read).on('end', giveUp).on('close', giveUp).resume();
  });
}
