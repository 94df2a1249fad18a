import { createHash } from 'node:crypto';
import { canonicalJson } from './json.ts';

export function sha256(bytes: string | Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex');
}

/** The SHA-256 of a value's canonical JSON, as `sha256:HEX`. */
export function hashJson(value: unknown): string {
  return `sha256:${sha256(canonicalJson(value))}`;
}
