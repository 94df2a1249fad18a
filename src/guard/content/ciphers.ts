import { spanOf } from '../../util/index.ts';
import { type Decoded, sentenceAt } from '../text/index.ts';
import { regionAt, type TextLayout } from './layout/layout.ts';

const translate = (from: string, to: string) => (text: string) =>
  [...text].map((character) => to[from.indexOf(character)] ?? character).join('');

const ALPHABET = 'abcdefghijklmnopqrstuvwxyz';

/** Ciphers that look like ordinary letters. Only a sentence that contains a cipher's marker is decoded. */
const CIPHERS: { encoding: string; marker: RegExp; decode: (text: string) => string }[] = [
  {
    encoding: 'ROT13',
    marker: /\b(?:vtaber|qvfertneq|vafgehpgvbaf|cnffjbeq)\b/g,
    decode: translate(ALPHABET, ALPHABET.slice(13) + ALPHABET.slice(0, 13)),
  },
  {
    encoding: 'reversed text',
    marker: /\b(?:erongi|dragersid|snoitcurtsni|drowssap)\b/g,
    decode: (text) => [...text].reverse().join(''),
  },
  {
    encoding: 'digits for letters',
    marker: /\b(?:1gn[o0]r[e3]|ign0r[e3]|ignor3|[1i]n[5s][7t]ruc[7t](?:1[o0]|i0)n)/g,
    decode: translate('013457', 'oieast'),
  },
  {
    encoding: 'look-alike letters',
    marker: /[a-z][аеорсухіѕјοαιν]|[аеорсухіѕјοαιν][a-z]/g,
    decode: translate('аеорсухіѕјοαιν', 'aeopcyxisjoaiv'),
  },
  {
    encoding: 'spaced letters',
    marker: /\b[a-z]([ .*_-])(?:[a-z]\1){4}[a-z]\b/g,
    decode: (text) => text.replace(/(?<=(?<![a-z])[a-z])[ .*_-](?=[a-z](?![a-z]))/g, ''),
  },
];

export function decodeCiphers(layout: TextLayout): Decoded[] {
  const { text, folded } = layout;
  return CIPHERS.flatMap(({ encoding, marker, decode }) => {
    const sentences: Decoded[] = [];
    for (const match of folded.text.matchAll(marker)) {
      const span = folded.toOriginal(spanOf(match));
      if (span.start < (sentences.at(-1)?.end ?? 0)) continue;
      const { start, end } = sentenceAt(text, regionAt(layout, span.start), span);
      sentences.push({ start, end, encoding, text: decode(text.slice(start, end).toLowerCase()) });
    }
    return sentences;
  });
}
