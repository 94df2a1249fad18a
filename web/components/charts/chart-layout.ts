/** Charts set names in a monospace face, so that a layout can be computed without measuring text. */
const CHARACTER_WIDTH = 7.25;

export function textWidth(texts: string[]): number {
  return Math.ceil(Math.max(0, ...texts.map((text) => text.length)) * CHARACTER_WIDTH);
}

/** Cuts the middle, since names that share a long start, such as paths, differ at the end. */
export function shorten(text: string, width: number): string {
  const room = Math.max(3, Math.floor(width / CHARACTER_WIDTH));
  if (text.length <= room) return text;
  const head = Math.floor((room - 1) / 3);
  return `${text.slice(0, head)}…${text.slice(head + 1 - room)}`;
}

/**
 * Moves ascending positions as little as possible so that they are `gap` apart and within `low` to `high`,
 * which must have room for all. Neighbours that would touch form a block, centred on their mean.
 */
export function spread(wanted: number[], gap: number, low: number, high: number): number[] {
  const blocks: { sum: number; size: number }[] = [];
  const startOf = ({ sum, size }: { sum: number; size: number }) =>
    Math.max(low, Math.min(high - (size - 1) * gap, sum / size - ((size - 1) * gap) / 2));

  for (const position of wanted) {
    const block = { sum: position, size: 1 };
    for (let last = blocks.at(-1); last; last = blocks.at(-1)) {
      if (startOf(last) + last.size * gap <= startOf(block)) break;
      block.sum += last.sum;
      block.size += last.size;
      blocks.pop();
    }
    blocks.push(block);
  }
  return blocks.flatMap((block) =>
    Array.from({ length: block.size }, (_, index) => startOf(block) + index * gap),
  );
}
