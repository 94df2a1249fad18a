import { type Span, spanOf } from '../../util/index.ts';

const INVISIBLE_RUN =
  /(?:[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]|\udb40[\udc00-\udc7f\udd00-\uddef]){1,4000}/g;
const SHAPING = /^[\u200c-\u200f\u2066-\u2069]{1,2}$|^\udb40[\udd00-\uddef]$/;
const NEEDS_SHAPING =
  /[\u0590-\u0dff\u1000-\u109f\u1780-\u17ff\u2600-\u27bf\u3400-\u9fff\ud83c-\ud83e]|\ufe0f/;
const FLAG_BASE = '\u{1f3f4}';

/** Invisible characters, other than those that emoji, flags and joined or right-to-left scripts need. */
export function findHiddenCharacters(text: string): Span[] {
  return [...text.matchAll(INVISIBLE_RUN)]
    .filter(({ index, 0: run }) => {
      // A file's byte-order mark hides nothing, and would be lost when the agent writes the file back.
      if (index === 0 && run === '\ufeff') return false;
      if (text.endsWith(FLAG_BASE, index) && run.length <= 14) return false;
      const neighbours = text.slice(Math.max(0, index - 2), index + run.length + 2);
      return !(SHAPING.test(run) && NEEDS_SHAPING.test(neighbours));
    })
    .map(spanOf);
}
