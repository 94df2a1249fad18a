import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { readKeystore } from './keystore.ts';

// Anvil's first account, which is public, as `cast wallet import` wrote it with the password "pw".
const KEY = '0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80';
const KEYSTORE = `{"version": 3, "crypto": {"cipher": "aes-128-ctr",
"cipherparams": {"iv": "3c5a5682ae75d5f565750b24395d40e8"},
"ciphertext": "8dd16c124486a81b8c2b02724e7eb0553f37776cc73a6fd0eb37809e5a93bbd0",
"kdf": "scrypt", "kdfparams": {"dklen": 32, "n": 8192, "p": 1, "r": 8,
"salt": "4b7e751dd0e7f43ddf20d7bf1bd9e7d2f703491e3ee75c4c83550d18ced0cb67"},
"mac": "7f84af71fc4713d0cf57c46c0230ce2f53f08d3304e56c47664c8b7cfc70cab8"}}`;

const readWith = (from: string | RegExp, to: string) =>
  readKeystore(join(scratchFolder({ key: KEYSTORE.replace(from, to) }), 'key'), 'pw');

it.each([
  ['"crypto"', '"Crypto"'],
  ['"scrypt"', '"Scrypt"'],
  ['8192', '"8192"'],
])('opens a keystore that has %s as %s', async (from, to) => {
  expect(await readWith(from, to)).toBe(KEY);
});

it.each([
  [/key:2: .*iv: expected 32 hex digits/, '3c5a', ''],
  [/key:3: .*ciphertext: expected pairs of hex digits/, /8dd1\w+/, ''],
  [/scrypt cannot be run with n = 8000/, '8192', '8000'],
  [/not plain JSON with a "crypto" object/, /.*/s, KEY],
])('does not blame the password for a damaged file: %s', async (message, from, to) => {
  await expect(readWith(from, to)).rejects.toThrow(message);
});
