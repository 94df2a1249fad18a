import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolder } from '../../test/support/scratch.ts';
import { keyIdOf, readKey, readOrCreateKey } from './keys.ts';

it("reads the state folder's key as it reads any other", async () => {
  const file = join(scratchFolder(), 'audit.key');
  const id = keyIdOf(await readOrCreateKey(file));
  expect(keyIdOf(await readKey(`${file}.pub`, 'public'))).toBe(id);

  writeFileSync(file, readFileSync(file, 'utf8').replaceAll('\n', '\\n'));
  expect(keyIdOf(await readOrCreateKey(file))).toBe(id);
  writeFileSync(file, '');
  await expect(readOrCreateKey(file)).rejects.toThrow(/audit\.key: not an Ed25519 private key/);
});
