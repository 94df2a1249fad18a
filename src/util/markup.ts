import { escapeInvisible } from './text.ts';

// Escapes untrusted text for Markdown, HTML and XML. The Markdown is part of the format of an audit's bundle, whose
// summary is verified byte for byte, so it must not change.

export interface Table {
  title: string;
  /** How many columns, from the left, hold names. The rest hold figures, and are aligned to the right. */
  labels: number;
  header: string[];
  rows: string[][];
}

/** Also escapes what GitHub would turn into a link or a mention by itself. */
export function escapeMarkdown(text: string): string {
  return escapeInvisible(text).replace(
    /[\\`*_<>|&~$]|\](?=[([:])|\[(?!\d+, \d+\])|@|:(?=\/\/)|(?<=www)\./g,
    '\\$&',
  );
}

export function markdownCode(text: string): string {
  const fence = '`'.repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence} ${escapeInvisible(text)} ${fence}`.replace(/^` (.*) `$/, '`$1`');
}

/** A table under a heading of its own. */
export function markdownTable({ title, labels, header, rows }: Table): string {
  const alignments = header.map((_name, index) => (index < labels ? '---' : '--:'));
  const lines = [header, alignments, ...rows.map((cells) => cells.map(escapeMarkdown))];
  return `\n## ${escapeMarkdown(title)}\n\n${lines.map((cells) => `| ${cells.join(' | ')} |\n`).join('')}`;
}

/** For XML and HTML, in text or in a quoted attribute. XML cannot hold most control characters, even as entities. */
export function escapeMarkup(text: string): string {
  return escapeInvisible(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
