import { Tokenizer, type TokenizerCallbacks } from 'htmlparser2';
import { type Span, spanOf, wordSet } from '../../util/index.ts';
import type { TextLayout } from './layout/layout.ts';

const HIDING_STYLE =
  /display: ?none|visibility: ?hidden|(?:opacity|font-size|max-height): ?0(?![.\d])|font-size: ?1px|(?:left|text-indent): ?-\d{4}|(?<![\w-])color: ?(?:transparent|white|#fff(?:fff)?\b)(?![^>]{0,200}background)/i;
const MAY_HIDE = /<!--|<[a-z][^<>]{0,400}(?:hidden|style)/i;
const VOID_ELEMENTS = wordSet('area base br col embed hr img input link meta source track wbr');

/** Uses the tokenizer alone: the parser's stack of open elements is quadratic on deep nesting. */
function hiddenIn(html: string): Span[] {
  const hidden: Span[] = [];
  let tag = { name: '', start: 0 };
  let open: { name: string; start: number; depth: number } | undefined;
  const ignore = (): void => {};
  const callbacks: TokenizerCallbacks = {
    oncomment(start, end) {
      if (!open && html.endsWith('<!--', start)) hidden.push({ start: start - 4, end: end + 1 });
    },
    onopentagname(start, end) {
      tag = { name: html.slice(start, end).toLowerCase(), start: start - 1 };
    },
    onopentagend(end) {
      const source = html.slice(tag.start, end + 1);
      if (open) open.depth += Number(open.name === tag.name);
      else if (VOID_ELEMENTS.has(tag.name)) return;
      else if (/\shidden[\s=>]/i.test(source) || HIDING_STYLE.test(source)) open = { ...tag, depth: 1 };
    },
    onclosetag(start, end) {
      if (open?.name !== html.slice(start, end).toLowerCase() || --open.depth > 0) return;
      hidden.push({ start: open.start, end: end + 1 });
      open = undefined;
    },
    onattribdata: ignore,
    onattribentity: ignore,
    onattribend: ignore,
    onattribname: ignore,
    oncdata: ignore,
    ondeclaration: ignore,
    onend: ignore,
    onprocessinginstruction: ignore,
    onselfclosingtag: ignore,
    ontext: ignore,
    ontextentity: ignore,
  };
  const tokenizer = new Tokenizer({ decodeEntities: false }, callbacks);
  tokenizer.write(html);
  tokenizer.end();
  if (open) hidden.push({ start: open.start, end: html.length });
  return hidden.map(({ start, end }) => ({ start, end: Math.min(end, html.length) }));
}

/** Comments and elements that a browser would not show. */
export function findHiddenMarkup({ text, leaves, isStructured }: TextLayout): Span[] {
  if (!MAY_HIDE.test(text)) return [];
  return (isStructured ? leaves : [{ start: 0, end: text.length }]).flatMap(({ start, end }) => {
    const html = text.slice(start, end);
    if (!MAY_HIDE.test(html)) return [];
    // Replace each escaped quote with a space and a quote, which keeps the offsets unchanged.
    return hiddenIn(isStructured ? html.replaceAll('\\"', ' "') : html).map((span) => ({
      start: start + span.start,
      end: start + span.end,
    }));
  });
}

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
