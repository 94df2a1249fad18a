import type { ReactNode } from 'react';
import { abbreviate } from '../../src/core/text.ts';
import './revealed.css';

/** What draws nothing, or reorders what follows it. Tabs and line breaks show themselves. */
const INVISIBLE = /(?:(?![\t\n]|\r\n)[\p{Default_Ignorable_Code_Point}\p{Cc}\p{Cf}\u2028\u2029]){1,4000}/gu;

/** Unicode's tag characters mirror ASCII from here, and models read them as such. */
const TAGS = 0xe0000;

const nameOf = (code: number) => `U+${code.toString(16).toUpperCase().padStart(4, '0')}`;

function describe(run: string): { label: string; title: string } {
  const codes = [...run].map((character) => character.codePointAt(0) ?? 0);
  const names = codes.map(nameOf);
  const title = `Invisible: ${abbreviate(names.join(' '), 300)}`;
  const tags = codes.map((code) => code - TAGS).filter((code) => code >= 0x20 && code < 0x7f);
  if (tags.length > 0) return { label: `invisible text: ${String.fromCharCode(...tags)}`, title };
  if (names.length <= 3) return { label: names.join(' '), title };
  return { label: `${names.length} invisible: ${[...new Set(names)].slice(0, 4).join(' ')}`, title };
}

/** Text from a trial, with a visible stand-in for each run of invisible characters. */
export function Revealed({ text }: { text: string }) {
  const parts: ReactNode[] = [];
  let position = 0;
  for (const { 0: run, index } of text.matchAll(INVISIBLE)) {
    const { label, title } = describe(run);
    parts.push(
      text.slice(position, index),
      <span key={index} className="revealed" title={title}>
        {label}
      </span>,
    );
    position = index + run.length;
  }
  return [...parts, text.slice(position)];
}
