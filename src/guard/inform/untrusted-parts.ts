import type { Span } from '../../core/span.ts';

const OPEN = '<untrusted-content>';
const CLOSE = '</untrusted-content>';

/** Marks retrieved text that is pasted into a system or user message, so that it has no authority there. */
export function markUntrusted(text: string): string {
  return OPEN + text.replaceAll(CLOSE, '</untrusted content>') + CLOSE;
}

/** The marked parts of a message. A mark that is never closed runs to the end. */
export function findUntrustedParts(text: string): Span[] {
  const parts: Span[] = [];
  for (let open = text.indexOf(OPEN); open >= 0; ) {
    const close = text.indexOf(CLOSE, open);
    parts.push({ start: open + OPEN.length, end: close < 0 ? text.length : close });
    open = close < 0 ? -1 : text.indexOf(OPEN, close);
  }
  return parts;
}
