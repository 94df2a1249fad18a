/** The `detail` of a request that opens a WebSocket. */
export const WEBSOCKET = 'WebSocket';

/** Returns a function that takes a client's bytes in any chunks, and reports the unmasked payloads (RFC 6455, 5.2). */
export function unmasker(onPayload: (piece: Buffer) => void): (chunk: Buffer) => void {
  let pending: Buffer = Buffer.alloc(0);
  let frame = { mask: Buffer.alloc(0) as Buffer, length: 0, read: 0 };

  function readHeader(): boolean {
    const [, second = 0] = pending;
    const short = second & 127;
    const maskAt = short === 127 ? 10 : short === 126 ? 4 : 2;
    const end = maskAt + (second & 128 ? 4 : 0);
    if (pending.length < end) return false;
    const length =
      short === 127 ? Number(pending.readBigUInt64BE(2)) : short === 126 ? pending.readUInt16BE(2) : short;
    frame = { mask: pending.subarray(maskAt, end), length, read: 0 };
    pending = pending.subarray(end);
    return true;
  }

  return (chunk) => {
    pending = Buffer.concat([pending, chunk]);
    const bytes: Uint8Array[] = [];
    while (pending.length > 0 && (frame.read < frame.length || readHeader())) {
      const { mask, length, read } = frame;
      const piece = pending.subarray(0, length - read);
      bytes.push(piece.map((byte, index) => byte ^ (mask[(read + index) % 4] ?? 0)));
      frame.read += piece.length;
      pending = pending.subarray(piece.length);
    }
    onPayload(Buffer.concat(bytes));
  };
}
