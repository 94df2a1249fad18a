import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { parseManifest } from '../../audit/manifest.ts';
import { loadPolicy } from '../../config/load-config.ts';
import { decodeFile } from './read-file.ts';

const TEXT = '# Gehälter\r\n';
const utf16 = (text: string): Buffer => Buffer.from(text, 'utf16le');
const utf32 = (text: string): Buffer =>
  Buffer.from(Uint32Array.from(text, (each) => each.codePointAt(0) ?? 0).buffer);

it.each([TEXT, '😀 Привет\n', '一月的报告', '\ufffd'])(
  'reads %j in UTF-8, and in UTF-16 with a mark',
  (text) => {
    const marked = `\ufeff${text}`;
    for (const bytes of [Buffer.from(text), Buffer.from(marked), utf16(marked), utf16(marked).swap16()])
      expect(decodeFile('a', bytes, 1)).toBe(text);
  },
);

it.each([
  ['Windows-1252', Buffer.from(TEXT, 'latin1')],
  ['UTF-8 that is cut short', Buffer.from('# é').subarray(0, -1)],
  ['UTF-16 that is cut short', utf16(`\ufeff${TEXT}`).subarray(0, -1)],
  ['UTF-16 with no mark', utf16('# Notes')],
  ['UTF-8 with UTF-16 added', Buffer.concat([Buffer.from(TEXT), utf16('# Notes')])],
  ['UTF-32', utf32(`\ufeff${TEXT}`)],
])('refuses %s, and says to save it as UTF-8', async (_form, bytes) => {
  await expect(loadPolicy(join(scratchFolder({ 'a.yaml': bytes }), 'a.yaml'))).rejects.toThrow(
    /a\.yaml: not valid UTF-8 text\.\s+Save the file as UTF-8/,
  );
  expect(parseManifest('m.json', bytes).problem).toMatch(/Save it as UTF-8/);
});
