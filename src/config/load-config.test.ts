import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolder } from '../../test/support/scratch.ts';
import { configJsonSchema } from './config-schema.ts';
import { loadPolicy } from './load-config.ts';

const load = (content) => loadPolicy(join(scratchFolder({ 'mantlet.yaml': content }), 'mantlet.yaml'));

it('ships a current JSON Schema (npm run generate writes it)', () => {
  expect(JSON.parse(readFileSync('mantlet.schema.json', 'utf8'))).toEqual(configJsonSchema());
});

it('reads the example as Windows saves it', async () => {
  const text = `\ufeff${readFileSync('examples/mantlet.yaml', 'utf8').replaceAll('\n', '\r\n')}`;
  expect(await load(Buffer.from(text, 'utf16le'))).toEqual(await loadPolicy('examples/mantlet.yaml'));
});

it.each([
  '',
  'guard:\n',
  'guard:\n  tools:\n  # none yet\n',
  'guard:\n  commands:\n  confidentialSources:\n',
])('takes %j for the defaults', async (text) => {
  expect(await load(text)).toMatchObject({ mode: 'balanced', tools: {} });
});

it('covers both spellings of an accent in a confidential source and a denied command', async () => {
  const forms = ['NFC', 'NFD'].map((form) => 'café'.normalize(form));
  const policy = await load('guard:\n  confidentialSources: [café]\n  commands: { deny: [café] }');
  expect([policy.confidentialSources, policy.commands.deny]).toEqual([forms, forms]);
});

it.each([
  [
    'guard:\n  mode: strict\n  trustedSource: []',
    /yaml:3: guard.trustedSource: unknown key. Did you mean "trustedSources"/,
  ],
  [
    'guard:\n  exceptions:\n    - rule: verify.untrusted-targets',
    /yaml:3: .*Did you mean "verify.untrusted-target"/,
  ],
  ['guard:\n  exceptions:\n    - rule: verify.judge\n      tool:', /yaml:4: .*tool/],
  ['guard:\n  mode: strict\n  mode: shadow', /yaml:3: Map keys must be unique/],
  ['mode: strict', /yaml:1: mode: unknown key. It belongs under "guard:"/],
  ['TrustedSources: []', /It belongs under "guard:"/],
  ['guard:\n  deny: [make]', /yaml:2: guard.deny: .* under .*"paths:" or "commands:"/],
  ['version: 2', /yaml:1: version: .*upgrade/],
])('names the line and the fix for %j', async (text, message) => {
  await expect(load(text)).rejects.toThrow(message);
});

it.each(['guard', 'bench', 'serve', 'mcp'])('says where each key of %s belongs', async (section) => {
  const { properties } = JSON.parse(JSON.stringify(configJsonSchema()));
  const keys = Object.keys(properties[section].properties).filter((key) => !(key in properties));
  expect(keys).not.toEqual([]);
  for (const key of keys) await expect(load(`${key}: 1`)).rejects.toThrow(`"${section}:"`);
});
