import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scratchFolder } from '../../test/support/scratch.ts';
import { watchWarnings } from '../../test/support/warnings.ts';
import { loadPolicy } from '../adapters/node/config.ts';
import { decodeText } from './decode-text.ts';
import { SIZE_LIMITS } from './limits.ts';
import { readText } from './read-file.ts';

const LINE = 'Please file the report under the usual name.\r\n';
const little = (text: string): Buffer => Buffer.from(text, 'utf16le');
const big = (text: string): Buffer => little(text).swap16();
const single = (text: string): Buffer => Buffer.from(text, 'latin1');
const utf32 = (text: string): Buffer =>
  Buffer.from(Uint32Array.from(text, (each) => each.codePointAt(0) ?? 0).buffer);
const joined = (...parts: (string | Buffer)[]): Buffer =>
  Buffer.concat(parts.map((part) => Buffer.from(part)));
const saved = (content: Buffer): string => join(scratchFolder({ 'a.yaml': content }), 'a.yaml');

describe('is read with no doubt', () => {
  it.each([
    `„Hi“ ${LINE}`,
    `😀${LINE}`,
    'Привет, как дела?\n',
    '一月的报告已经写好了，请查收。\r\n',
    '\u3000あしたはあさからかいぎがあるのでおそくなってしまいます。\n',
    `${'═'.repeat(40)}\n회의는 내일 아침에 시작합니다\n`,
  ])('UTF-16 of %j', (text) => {
    for (const bytes of [little(text), big(text), little(`\ufeff${text}`), big(`\ufeff${text}`)])
      expect(decodeText(bytes)).toEqual({ text });
  });

  it.each(['é\n', 'A=1\r\nB=22\r\n', LINE])('%j in UTF-8, with UTF-16 added', (head) => {
    for (const tail of [LINE, `„${LINE}`]) {
      expect(decodeText(joined(head, little(tail)))).toEqual({ text: head + tail });
      expect(decodeText(joined(head, little(`\ufeff${tail}`)))).toEqual({ text: head + tail });
    }
  });

  it.each([`A\0${LINE}`, `\0A${LINE}`, `${LINE}\0\0\0\0`, `\ufffd${LINE}`])('UTF-8 of %j', (text) => {
    expect(decodeText(Buffer.from(text))).toEqual({ text });
  });
});

it.each([
  ['UTF-32', utf32(LINE), 1],
  ['UTF-32 with a mark', utf32(`\ufeff${LINE}`), 1],
  ['big-endian UTF-32', utf32(LINE).swap32(), 1],
  ['UTF-16 with UTF-8 added', joined(little('\ufeffHi\r\n'), LINE), 2],
  ['UTF-16 with Russian UTF-8 added', joined(little('\ufeffHi\r\n'), 'Отчёт уже готов и ждёт вас.\n'), 2],
  ['UTF-16 in both byte orders', joined(little('\ufeffHi\r\n'), big(LINE)), 2],
  ['UTF-16 between UTF-8', joined(LINE, little(LINE), LINE), 2],
  ['UTF-16 that is cut short', little('Hi\nthere').subarray(0, -1), 2],
  ['damaged UTF-8', joined('é\n\n', single('é')), 3],
  ['Windows-1251', single('#\n\xcf\xf0\xe8\xe2\xe5\xf2'), 2],
])('warns of %s, with its line', async (_form, bytes, line) => {
  const warnings = watchWarnings();
  await readText(saved(bytes), SIZE_LIMITS.yaml);
  expect(warnings()).toMatch(new RegExp(`a\\.yaml:${line}: .*Save the file as UTF-8`));
});

describe('a policy', () => {
  const denying = (name: string): string => `guard:\n  paths:\n    deny: [${name}]\n`;
  // „Gruß“ in Windows-1252, whose last two bytes are also a character of UTF-8.
  const comment = single('# \x84Gruß\x93\n');

  it.each([
    [joined(comment, single(denying('Gehälter'))), /a\.yaml:4: a byte here is not UTF-8/],
    [joined(comment, single(denying('Fuß\x96ball'))), /a\.yaml:1: a byte here is not UTF-8/],
    [single(denying('\xcf\xf0\xe8\xe2\xe5\xf2')), /a\.yaml:3: this is neither/],
    [
      joined(little('\ufeff# Ours '), denying('a-folder, another one, a third')),
      /a\.yaml:1: .*a mix of encodings/,
    ],
  ])('is refused if a name may be misread (%#)', async (bytes, message) => {
    await expect(loadPolicy(saved(bytes))).rejects.toThrow(message);
  });

  it('is read with a warning if only a comment is', async () => {
    const warnings = watchWarnings();
    expect((await loadPolicy(saved(joined(comment, denying('Gehälter'))))).paths?.deny).toContain('Gehälter');
    expect(warnings()).toContain('a.yaml:1: a byte here is not UTF-8');
  });
});
