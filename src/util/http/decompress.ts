import { promisify } from 'node:util';
import { brotliDecompress, unzip } from 'node:zlib';
import { HttpError } from './http-error.ts';

/** Throws a `RangeError` as soon as the output passes `maxOutputLength`. */
type Decoder = (body: Buffer, limit: { maxOutputLength: number }) => Promise<Buffer>;

/** No string can be longer, so no JSON can. */
const MAX_OUTPUT_BYTES = 512e6;
const ZSTD_MAGIC = Buffer.from('28b52ffd', 'hex');

/** Node has no zstd before version 22. This is the reference decoder as WebAssembly, which fills one buffer of a fixed size. */
const unzstd: Decoder = async (body, { maxOutputLength }) => {
  if (!body.subarray(0, ZSTD_MAGIC.length).equals(ZSTD_MAGIC)) throw new Error('not zstd');
  const { ZSTDDecoder } = await import('zstddec');
  const decoder = new ZSTDDecoder();
  await decoder.init();
  const output = decoder.decode(body, maxOutputLength);
  // It returns nothing for any error, and does not say which.
  if (output.length === 0) throw new RangeError('too large, or damaged');
  return Buffer.from(output.buffer, output.byteOffset, output.length);
};

const DECODERS = new Map<string, Decoder>([
  ['gzip', promisify(unzip)],
  ['deflate', promisify(unzip)],
  ['br', promisify(brotliDecompress)],
  ['zstd', unzstd],
]);

/** Undoes a request's `Content-Encoding`. The limit applies to the result, so a small body cannot fill the memory. */
export async function decompressBody(body: Buffer, header: string, megabytes: number): Promise<Buffer> {
  const encoding = header.trim().toLowerCase();
  if (encoding === 'identity' || encoding === '' || body.length === 0) return body;
  const decode = DECODERS.get(encoding);
  if (!decode) {
    const hint = `Use one of ${[...DECODERS.keys()].join(', ')}, or none.`;
    throw new HttpError(415, 'compressed_request', 'The request has an unknown Content-Encoding.', hint);
  }
  try {
    return await decode(body, { maxOutputLength: Math.min(Math.ceil(megabytes * 1e6), MAX_OUTPUT_BYTES) });
  } catch (error) {
    if (!(error instanceof RangeError)) {
      const hint = 'Check that Content-Encoding matches the body.';
      throw new HttpError(400, 'invalid_request', `The request is not valid ${encoding}.`, hint);
    }
    const orDamaged = encoding === 'zstd' ? ', or is damaged' : '';
    const message = `The request is larger than ${megabytes} MB once it is decompressed${orDamaged}.`;
    throw new HttpError(413, 'request_too_large', message, 'Send less, or raise --max-body.');
  }
}
