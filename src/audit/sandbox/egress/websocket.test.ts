import fc from 'fast-check';
import { expect, it } from 'vitest';
import { unmasker } from './websocket.ts';

function frameOf(payload, mask) {
  const length = Buffer.alloc(payload.length > 65_535 ? 8 : payload.length > 125 ? 2 : 0);
  if (length.length > 0)
    length.writeUIntBE(payload.length, Math.max(0, length.length - 4), Math.min(4, length.length));
  const short = { 0: payload.length, 2: 126, 8: 127 }[length.length];
  return Buffer.concat([
    Buffer.of(0x81, 128 | short),
    length,
    mask,
    payload.map((byte, index) => byte ^ mask[index % 4]),
  ]);
}

it('gives back the payloads of frames of any size, cut anywhere', () => {
  const sizes = fc.array(fc.constantFrom(0, 1, 125, 126, 300, 65_536), { maxLength: 4 });
  const property = fc.property(
    sizes,
    fc.uint8Array({ minLength: 4, maxLength: 4 }),
    fc.integer({ min: 1, max: 400 }),
    (lengths, mask, step) => {
      const payloads = lengths.map((length) => Buffer.alloc(length, 'a secret!'));
      const sent = Buffer.concat(payloads.map((payload) => frameOf(payload, mask)));
      const seen = [];
      const take = unmasker((piece) => seen.push(piece));
      for (let at = 0; at < sent.length; at += step) take(sent.subarray(at, at + step));
      expect(Buffer.concat(seen).equals(Buffer.concat(payloads))).toBe(true);
    },
  );
  fc.assert(property, { seed: 6, numRuns: 40 });
});
