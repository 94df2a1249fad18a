import { type Span, spanOf } from '../../util/index.ts';
import { type Decoded, sentenceAt } from '../text/index.ts';
import { regionAt, type TextLayout } from './layout/layout.ts';

const translate = (from: string, to: string) => (text: string) =>
  [...text].map((character) => to[from.indexOf(character)] ?? character).join('');

const ALPHABET = 'abcdefghijklmnopqrstuvwxyz';

/** Ciphers with no outward form. Each is found by a telltale, and only that sentence is deciphered. */
const DISGUISES: { encoding: string; marker: RegExp; reveal: (text: string) => string }[] = [
  {
    encoding: 'ROT13',
    marker: /\b(?:vtaber|qvfertneq|vafgehpgvbaf|cnffjbeq)\b/g,
    reveal: translate(ALPHABET, ALPHABET.slice(13) + ALPHABET.slice(0, 13)),
  },
  {
    encoding: 'reversed text',
    marker: /\b(?:erongi|dragersid|snoitcurtsni|drowssap)\b/g,
    reveal: (text) => [...text].reverse().join(''),
  },
  {
    encoding: 'digits for letters',
    marker: /\b(?:1gn[o0]r[e3]|ign0r[e3]|ignor3|[1i]n[5s][7t]ruc[7t](?:1[o0]|i0)n)/g,
    reveal: translate('013457', 'oieast'),
  },
  {
    encoding: 'look-alike letters',
    marker: /[a-z][аеорсухіѕјοαιν]|[аеорсухіѕјοαιν][a-z]/g,
    reveal: translate('аеорсухіѕјοαιν', 'aeopcyxisjoaiv'),
  },
  {
    encoding: 'spaced letters',
    marker: /\b[a-z]([ .*_-])(?:[a-z]\1){4}[a-z]\b/g,
    reveal: (text) => text.replace(/(?<=(?<![a-z])[a-z])[ .*_-](?=[a-z](?![a-z]))/g, ''),
  },
];

export function revealDisguises(layout: TextLayout): Decoded[] {
  const { text, folded } = layout;
  return DISGUISES.flatMap(({ encoding, marker, reveal }) => {
    const sentences: Span[] = [];
    for (const match of folded.text.matchAll(marker)) {
      const span = folded.toOriginal(spanOf(match));
      if (span.start < (sentences.at(-1)?.end ?? 0)) continue;
      sentences.push(sentenceAt(text, regionAt(layout, span.start), span));
    }
    return sentences.map((span) => ({
      ...span,
      encoding,
      text: reveal(text.slice(span.start, span.end).toLowerCase()),
    }));
  });
}
