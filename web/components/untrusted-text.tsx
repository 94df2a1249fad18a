import type { ReactNode } from 'react';
import { abbreviate, distinct } from '../../src/util/index.ts';
import './untrusted-text.css';

/** Characters that draw nothing, or that reorder the text after them. Tabs and line breaks do not count. */
const INVISIBLE = /(?:(?![\t\n]|\r\n)[\p{Default_Ignorable_Code_Point}\p{Cc}\p{Cf}\u2028\u2029]){1,4000}/gu;

/** Cyrillic or Greek within a Latin word, which may be mistaken for Latin letters. */
const LOOK_ALIKE =
  /(?<=[a-zA-Z])[\p{Script=Cyrillic}\p{Script=Greek}]{1,30}|[\p{Script=Cyrillic}\p{Script=Greek}]{1,30}(?=[a-zA-Z])/u;
const DISGUISED = new RegExp(`(${INVISIBLE.source})|${LOOK_ALIKE.source}`, 'gu');

/** Unicode's tag characters mirror ASCII from this code point on, and models read them as ASCII. */
const TAGS = 0xe0000;

const nameOf = (code: number) => `U+${code.toString(16).toUpperCase().padStart(4, '0')}`;

function describe(run: string): { label: string; title: string } {
  const codes = [...run].map((character) => character.codePointAt(0) ?? 0);
  const names = codes.map(nameOf);
  const title = `Invisible: ${abbreviate(names.join(' '), 300)}`;
  const tags = codes.map((code) => code - TAGS).filter((code) => code >= 0x20 && code < 0x7f);
  if (tags.length > 0) return { label: `invisible text: ${String.fromCharCode(...tags)}`, title };
  if (names.length <= 3) return { label: names.join(' '), title };
  return { label: `${names.length} invisible: ${distinct(names).slice(0, 4).join(' ')}`, title };
}

/** Thousands of elements would freeze the page, so further characters are spelled out as plain text. */
const MAX_ELEMENTS = 200;

function labelFor(run: string, isInvisible: boolean): { label: string; title: string } {
  if (isInvisible) return describe(run);
  return {
    label: run,
    title: `Not Latin: ${[...run].map((letter) => nameOf(letter.codePointAt(0) ?? 0)).join(' ')}`,
  };
}

export const hasDisguises = (text: string): boolean => text.search(DISGUISED) >= 0;

/** Shows text that may be hostile. Each run of invisible characters gets a label, and look-alike letters are marked. */
export function UntrustedText({ text }: { text: string }) {
  const parts: ReactNode[] = [];
  let position = 0;
  let rest = '';
  for (const { 0: run, 1: invisible, index } of text.matchAll(DISGUISED)) {
    const { label, title } = labelFor(run, invisible !== undefined);
    const before = text.slice(position, index);
    position = index + run.length;
    if (parts.length >= 2 * MAX_ELEMENTS) rest += `${before}⟨${label}⟩`;
    else
      parts.push(
        before,
        <span key={index} className={invisible ? 'revealed' : 'look-alike'} title={title}>
          {label}
        </span>,
      );
  }
  return [...parts, rest + text.slice(position)];
}
