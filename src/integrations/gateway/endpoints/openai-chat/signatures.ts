import { isRecord } from '../../../../util/index.ts';
import type { Node } from '../../../message-formats/index.ts';

/** Where Gemini, and proxies in front of it, put a call's signature. */
const SIGNATURE_FIELDS = ['extra_content', 'provider_specific_fields', 'thought_signature'];

/** OpenRouter gives Gemini's signature as an entry of `reasoning_details` that has the id of its call. */
export function signaturesIn({ reasoning_details: details }: Node): Node[] {
  return (Array.isArray(details) ? details.filter(isRecord) : []).filter(
    ({ type, format, id }) => type === 'reasoning.encrypted' && String(format).startsWith('google') && id,
  );
}

/**
 * Gemini signs only the first of parallel calls, and refuses a history whose first call is unsigned. So if that call is
 * held, its signature moves to the first that goes out.
 */
export function moveSignature([signed]: Node[], [next]: Node[], signatures: Node[]): void {
  if (!signed || !next || next === signed) return;
  for (const field of SIGNATURE_FIELDS) {
    if (signed[field] && !/thought_signature":"/.test(JSON.stringify({ [field]: next[field] })))
      next[field] = isRecord(signed[field]) ? { ...(next[field] as Node), ...signed[field] } : signed[field];
  }
  if (signatures.some(({ id }) => id === next.id)) return;
  for (const signature of signatures) if (signature.id === signed.id) signature.id = next.id;
}
