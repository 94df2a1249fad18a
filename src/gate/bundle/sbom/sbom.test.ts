import { expect, it } from 'vitest';
import { readLock } from './sbom.ts';

it.each([
  ['package-lock.json', '', /json: .*it is empty/],
  ['package-lock.json', '{\n"lockfileVersion": 3,\n"resolved": hunter2\n}', /json:3: .*\(not valid JSON\)/],
  ['package-lock.json', '{\n// Pinned.\n"lockfileVersion": 3}', /json:2: .*comment/],
  ['package-lock.json', '{"lockfileVersion": 4}', /json: .*lockfileVersion: /],
  ['uv.lock', 'version = 1\n<<<<<<< HEAD\n', /lock:2: .*merge conflict/],
  ['uv.lock', 'version = 1\nurl = hunter2\n', /lock:2: .*Invalid TOML/],
  ['uv.lock', '```toml\nversion = 1\n```', /lock:1: .*Markdown fence/],
])('says where and why %s cannot be read: %j', (path, text, message) => {
  const read = () => readLock(path, Buffer.from(text));
  expect(read).toThrow(message);
  expect(read).not.toThrow(/hunter2/);
});

it('refuses a lock file with too many values before it parses them', () => {
  const text = `{"lockfileVersion":3,"list":[${'{},'.repeat(1_100_000)}{}]}`;
  expect(() => readLock('package-lock.json', Buffer.from(text))).toThrow(/cannot be read as a lock file/);
});
