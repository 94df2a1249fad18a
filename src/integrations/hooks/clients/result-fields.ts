import type { JsonNode } from '../../message-formats/index.ts';
import type { ResultField } from '../protocol.ts';

/** A client's own words around a tool's output. `head` is anchored at the start, and `tail` at the end. */
export interface Wrapper {
  head?: RegExp;
  tail?: RegExp;
}

/** A tail is looked for only here, so that a long result cannot make the search slow. */
const MAX_TAIL_LENGTH = 300;

/**
 * The text of `parent[key]` inside its wrapper, if there is any. The guard would take an echoed command or path for
 * something that the output said. Filtered text is written back into the wrapper.
 */
export function unwrappedField(parent: JsonNode, key: string, { head, tail }: Wrapper): ResultField[] {
  const whole = parent[key];
  if (typeof whole !== 'string') return [[parent, key]];
  const before = head?.exec(whole)?.[0] ?? '';
  const after = tail?.exec(whole.slice(before.length).slice(-MAX_TAIL_LENGTH))?.[0] ?? '';
  const text = whole.slice(before.length, whole.length - after.length);
  const view = {
    get text() {
      return text;
    },
    set text(filtered) {
      parent[key] = before + filtered + after;
    },
  };
  return text.trim() === '' ? [] : [[view, 'text']];
}

/** A part in place of bytes that the guard cannot read. */
export function attachmentField(mimeType: unknown): ResultField {
  const type = /^(?:image|audio|video)\//.test(String(mimeType)) ? 'image' : 'file';
  return [{ parts: [{ type }] }, 'parts'];
}
