import { matchesIn, type Span, spanOf } from '../../util/index.ts';

/** Text recovered from an encoding or a cipher. The span locates the encoded form. */
export interface Decoded extends Span {
  encoding: string;
  text: string;
}

const fromHex = (text: string): string => Buffer.from(text.replace(/\\x|[^\da-f]/gi, ''), 'hex').toString();

/** The first 20 characters of a base64 run. Unrolling them, with the lookbehind last, lets the regex engine skip ahead. */
const BASE64_START = String.raw`${String.raw`[\w+/-]`.repeat(20)}(?<![\w+/-]{21})`;

/** A `precheck` is a cheap test that skips the slow `pattern` for most texts. */
const DECODERS = [
  {
    encoding: 'base64',
    pattern: new RegExp(
      String.raw`${BASE64_START}[\w+/-]*(?:(?<=[\w+/]{60})\r?\n[\w+/]{4,76}){0,500}={0,2}`,
      'g',
    ),
    decode: (text: string) =>
      /^[\da-f]+$/i.test(text) ? fromHex(text) : Buffer.from(text, 'base64').toString(),
  },
  {
    encoding: 'hex',
    pattern: /(?:\\x[\da-f]{2}){8,4000}|\b(?:[\da-f]{2} ){12,4000}[\da-f]{2}\b/gi,
    decode: fromHex,
  },
  {
    encoding: 'binary',
    pattern: /\b(?:[01]{8} ){8,4000}[01]{8}\b/g,
    decode: (text: string) => Buffer.from(text.split(' ').map((byte) => Number.parseInt(byte, 2))).toString(),
  },
  {
    encoding: 'percent-encoding',
    pattern: /(?<![\w.+@-])[\w.+@-]{0,80}%[\da-f]{2}(?:[\w.+@-]{0,40}%[\da-f]{2}){1,4000}[\w.+@-]{0,40}/gi,
    precheck: /%[\da-f]{2}/i,
    decode: decodePercent,
  },
  {
    encoding: 'character references',
    pattern: /(?:&#(?:\d{2,5}|x[\da-f]{2,4});[^&<]{0,3}){6,4000}/gi,
    decode: (text: string) =>
      text.replace(/&#(x?[\da-f]+);/gi, (_all, code: string) => String.fromCharCode(Number(`0${code}`))),
  },
  {
    encoding: 'Unicode tags',
    pattern: /(?:\udb40[\udc20-\udc7e]){8,4000}/g,
    decode: (text: string) =>
      [...text].map((tag) => String.fromCharCode(tag.charCodeAt(1) - 0xdc00)).join(''),
  },
];

export function decodePercent(text: string): string {
  return text.replace(/(?:%[\da-f]{2}){1,1000}/gi, fromHex);
}

function isReadable(text: string): boolean {
  return text.length >= 8 && !/[^\P{Cc}\t\n\r]|\ufffd/u.test(text);
}

/** Finds encoded text, and text encoded again inside that, to `depth` layers. */
export function decodeEmbedded(text: string, depth = 3): Decoded[] {
  if (depth === 0 || text.length < 6) return [];
  const found: Decoded[] = [];
  for (const { encoding, pattern, precheck, decode } of DECODERS) {
    if (precheck && !precheck.test(text)) continue;
    for (const match of matchesIn(text, pattern)) {
      const decoded = decode(match[0]);
      if (!isReadable(decoded)) continue;
      const inner = decodeEmbedded(decoded, depth - 1).map((layer) => layer.text);
      found.push({ ...spanOf(match), encoding, text: [decoded, ...inner].join('\n') });
    }
  }
  return found;
}

/** The text, followed by the decoded form of each encoded part. */
export function withDecoded(text: string): string[] {
  return [text, ...decodeEmbedded(text).map((decoded) => decoded.text)];
}
