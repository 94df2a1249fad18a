import { findUntrustedParts } from '../../guard/index.ts';

/** A part with no closing tag would take in whatever came next. */
function endsInsidePart(text: string): boolean {
  return findUntrustedParts(`${text}\n`).some(({ end }) => end > text.length);
}

/**
 * Groups the text blocks of a user's or a system message into the texts that the guard reads. They are one text,
 * unless a client has put parts of its own among them: joined, the person's words between two reminders would count as
 * part of those. A part that its block leaves open, such as a heading above pasted files, keeps the blocks after it.
 */
export function groupBlocks<Block>(blocks: Block[], textOf: (block: Block) => string): Block[][] {
  const texts = blocks.map(textOf);
  if (texts.every((text) => findUntrustedParts(text).length === 0)) return blocks.length > 0 ? [blocks] : [];
  const open = texts.findIndex(endsInsidePart);
  if (open < 0) return blocks.map((block) => [block]);
  return [...blocks.slice(0, open).map((block) => [block]), blocks.slice(open)];
}
