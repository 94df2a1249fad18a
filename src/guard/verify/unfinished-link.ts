/** How much of an image's opening, such as its alternative text, is kept waiting for its address. */
const LONGEST_OPENING = 1100;
const OPEN_IMAGE = /(?:!\[(?:(?!\]\()[^\n])*(?:\]\(\s*)?|<[a-z][^<>]*)$/i;

/** Where text that is still being streamed may be in the middle of a link. What is before that can go out. */
export function unfinishedLinkAt(text: string): number {
  let word = text.length;
  while (word > 0 && text.charCodeAt(word - 1) > 32) word--;
  // Chinese and Japanese have no spaces, and a link cannot begin before the first Latin character.
  const latin = text.slice(word).search(/[!-\u052f]/);
  const start = latin < 0 ? text.length : word + latin;
  const from = Math.max(0, start - LONGEST_OPENING);
  const opening = text.slice(from, start).search(OPEN_IMAGE);
  return opening < 0 ? start : from + opening;
}
