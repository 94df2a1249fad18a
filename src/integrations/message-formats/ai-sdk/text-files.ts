import { isRecord } from '../../../util/index.ts';

const TEXT_TYPE = /^(?:text\b|application\/(?:[\w.-]+\+)?(?:json|xml|(?:x-)?yaml)\b)/i;
const BASE64 = /^(?:data:[^,]*;base64,)?([\w+/=\s-]*)$/;

/** Returns undefined for a URL or a provider's file id. */
function bytesOf(data: unknown): Uint8Array | undefined {
  if (data instanceof Uint8Array) return data;
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  if (typeof data === 'string' || data instanceof URL) {
    const encoded = String(data).startsWith('file-') ? undefined : BASE64.exec(String(data))?.[1];
    return encoded === undefined ? undefined : Buffer.from(encoded, 'base64');
  }
  if (!isRecord(data)) return undefined;
  return data.type === 'text' ? Buffer.from(String(data.text)) : bytesOf(data.data ?? data.url);
}

/** The text of a file, if the file is inline and is UTF-8. */
export function textOfFile(mediaType: string, data: unknown): string | undefined {
  const bytes = TEXT_TYPE.test(mediaType) ? bytesOf(data) : undefined;
  const text = bytes && new TextDecoder().decode(bytes);
  return text === undefined || /[\0\uFFFD]/.test(text) ? undefined : text;
}

/** Version 7 wraps a file's data in an object, and version 6 does not. */
export function fileDataFor(data: unknown, text: string): unknown {
  const encoded = Buffer.from(text).toString('base64');
  if (!isRecord(data) || !('type' in data)) return encoded;
  return data.type === 'text' ? { ...data, text } : { type: 'data', data: encoded };
}
