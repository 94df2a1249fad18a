/** A range of text in UTF-16 code units. `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
}

export function overlaps(a: Span, b: Span): boolean {
  return a.start < b.end && b.start < a.end;
}

export function spanOf(match: RegExpExecArray): Span {
  return { start: match.index, end: match.index + match[0].length };
}

/** Sorts spans and joins those that overlap. A joined span keeps the other fields of its first part. */
export function mergeSpans<T extends Span>(spans: readonly T[]): T[] {
  const merged: T[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    const last = merged.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else merged.push({ ...span });
  }
  return merged;
}

/** The index of the last of `count` ascending positions that is at or before `offset`, or -1. */
export function lastAtOrBefore(count: number, positionAt: (index: number) => number, offset: number): number {
  let low = 0;
  let high = count;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (positionAt(middle) <= offset) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** The index of the last of the sorted, disjoint `spans` that starts at or before `offset`, or -1. */
export function spanIndexAt(spans: readonly Span[], offset: number): number {
  return lastAtOrBefore(spans.length, (index) => spans[index]?.start ?? 0, offset);
}

/** The span that contains `offset`, among sorted, disjoint `spans`. */
export function spanAt<T extends Span>(spans: readonly T[], offset: number): T | undefined {
  const span = spans[spanIndexAt(spans, offset)];
  return span && offset < span.end ? span : undefined;
}

export function replaceSpans(text: string, edits: readonly (Span & { replacement: string })[]): string {
  let result = '';
  let position = 0;
  for (const edit of mergeSpans(edits)) {
    result += text.slice(position, edit.start) + edit.replacement;
    position = edit.end;
  }
  return result + text.slice(position);
}
