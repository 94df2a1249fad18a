import { mergeSpans, replaceSpans, type Span, spanAt, spanIndexAt, spanOf } from '../../util/index.ts';
import type { Inspection } from './inspect.ts';
import type { TextLayout } from './layout/layout.ts';

/** Contains no quote, backslash or colon, so that it is valid inside a JSON or YAML string. */
export const REMOVAL_NOTICE = '(Mantlet removed a suspected prompt injection here)';

const ESCAPE = /\\(?:u[\da-f]{4}|[\s\S])/gi;

/** Widens a span that begins or ends in the middle of a backslash escape. */
function onEscapeBoundaries(escapes: Span[], { start, end }: Span): Span {
  return { start: spanAt(escapes, start)?.start ?? start, end: spanAt(escapes, end - 1)?.end ?? end };
}

/** Limits a removal to the string values that it overlaps, so that the remaining JSON or YAML still parses. */
function withinScalars({ text, leaves }: TextLayout, span: Span): Span[] {
  const parts: Span[] = [];
  for (let index = Math.max(0, spanIndexAt(leaves, span.start)); index < leaves.length; index++) {
    const leaf = leaves[index];
    if (!leaf || leaf.start >= span.end) break;
    const part = { start: Math.max(leaf.start, span.start), end: Math.min(leaf.end, span.end) };
    const isBareWord =
      !/["']/.test(text.charAt(leaf.start - 1)) && !/\s/.test(text.slice(part.start, part.end));
    if (part.start < part.end && !(isBareWord && part.start > span.start)) parts.push(part);
  }
  return parts;
}

/** Removes injections and invisible spans. `altered` is true if visible text was removed. */
export function removeInjections(
  layout: TextLayout,
  { findings, unseen }: Inspection,
): { text: string; altered: boolean } {
  const visible = mergeSpans(
    findings.filter(({ severity }) => severity === 'high').map(({ span }) => span),
  ).filter((span) => (spanAt(unseen, span.start)?.end ?? 0) < span.end);
  const edits = [
    ...unseen.map((span) => ({ ...span, replacement: '' })),
    ...visible.map((span) => ({ ...span, replacement: REMOVAL_NOTICE })),
  ];
  const altered = visible.length > 0;
  if (edits.length === 0 || !layout.isStructured) return { text: replaceSpans(layout.text, edits), altered };

  const escapes = [...layout.text.matchAll(ESCAPE)].map(spanOf);
  const safeEdits = edits.flatMap((edit) =>
    withinScalars(layout, edit).map((part) => ({ ...edit, ...onEscapeBoundaries(escapes, part) })),
  );
  return { text: replaceSpans(layout.text, safeEdits), altered };
}
