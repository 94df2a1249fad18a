import { type Span, spanOf } from '../../util/index.ts';
import type { Decoded } from '../text/encodings.ts';
import { sentenceAt } from '../text/sentences.ts';
import { type Layout, regionAt } from './layout/layout.ts';

const translate = (from: string, to: string) => (text: string) =>
  [...text].map((character) => to[from.indexOf(character)] ?? character).join('');

const ALPHABET = 'abcdefghijklmnopqrstuvwxyz';

/** Ciphers with no outward form. Each is found by a telltale, and only that sentence is deciphered. */
const DISGUISES: { encoding: string; telltale: RegExp; reveal: (text: string) => string }[] = [
  {
    encoding: 'ROT13',
    telltale: /\b(?:vtaber|qvfertneq|vafgehpgvbaf|cnffjbeq)\b/g,
    reveal: translate(ALPHABET, ALPHABET.slice(13) + ALPHABET.slice(0, 13)),
  },
  {
    encoding: 'reversed text',
    telltale: /\b(?:erongi|dragersid|snoitcurtsni|drowssap)\b/g,
    reveal: (text) => [...text].reverse().join(''),
  },
  {
    encoding: 'digits for letters',
    telltale: /\b(?:1gn[o0]r[e3]|ign0r[e3]|ignor3|[1i]n[5s][7t]ruc[7t](?:1[o0]|i0)n)/g,
    reveal: translate('013457', 'oieast'),
  },
  {
    encoding: 'look-alike letters',
    telltale: /[a-z][аеорсухіѕјοαιν]|[аеорсухіѕјοαιν][a-z]/g,
    reveal: translate('аеорсухіѕјοαιν', 'aeopcyxisjoaiv'),
  },
  {
    encoding: 'spaced letters',
    telltale: /\b[a-z]([ .*_-])(?:[a-z]\1){4}[a-z]\b/g,
    reveal: (text) => text.replace(/(?<=(?<![a-z])[a-z])[ .*_-](?=[a-z](?![a-z]))/g, ''),
  },
];

export function revealDisguises(layout: Layout): Decoded[] {
  const { text, folded } = layout;
  return DISGUISES.flatMap(({ encoding, telltale, reveal }) => {
    const sentences: Span[] = [];
    for (const match of folded.text.matchAll(telltale)) {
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
