import { PackageURL } from 'packageurl-js';
import { expect, it } from 'vitest';
import { mergeLocks, readLock } from './sbom.ts';

const COMMIT = 'ab12'.repeat(10);
const npmLock = (resolved, folder = 'node_modules/@team/pad') =>
  Buffer.from(JSON.stringify({ lockfileVersion: 3, packages: { [folder]: { version: '1.3.0', resolved } } }));
const uvPackage = (source, more = '') =>
  `[[package]]\nname = "pad"\nversion = "1.3.0"\nsource = { ${source} }\n${more}\n`;

function sourceIn(path, bytes) {
  const [{ purl, registry }] = readLock(path, Buffer.from(bytes)).packages;
  return { ...PackageURL.fromString(purl).qualifiers, ...(registry && { registry }) };
}

it.each([
  [
    `git+https://me:pw@git.example/fork/pad.git#${COMMIT}`,
    { vcs_url: `git+https://git.example/fork/pad.git@${COMMIT}` },
  ],
  [
    `git+ssh://git@git.example/fork/pad.git#${COMMIT}`,
    { vcs_url: `git+ssh://git@git.example/fork/pad.git@${COMMIT}` },
  ],
  ['file:vendor/pad-1.3.0.tgz', { download_url: 'file:vendor/pad-1.3.0.tgz' }],
  ['https://files.example/pad-1.3.0.tgz?t=short', { download_url: 'https://files.example/pad-1.3.0.tgz' }],
  ['https://npm.example/@team/pad/-/pad-1.3.0.tgz', { registry: 'https://npm.example' }],
  [
    'https://me:pw@npm.example/api/npm/@team%2Fpad/-/@team/pad-1.3.0.tgz',
    { registry: 'https://npm.example/api/npm' },
  ],
  [`https://npm.example/download/@team/pad/1.3.0/${COMMIT}`, { registry: 'https://npm.example' }],
  [undefined, {}],
])('gives the source of an npm package resolved to %s', (resolved, source) => {
  expect(sourceIn('package-lock.json', npmLock(resolved))).toEqual(source);
});

it("does not take a workspace, or a source in an old lock's version, for the registry's package", () => {
  expect(sourceIn('package-lock.json', npmLock(undefined, 'packages/pad'))).toEqual({
    download_url: 'file:packages/pad',
  });
  const old = { lockfileVersion: 1, dependencies: { pad: { version: `github:fork/pad#${COMMIT}` } } };
  const [{ purl }] = readLock('package-lock.json', Buffer.from(JSON.stringify(old))).packages;
  expect(decodeURIComponent(purl)).toBe(`pkg:npm/pad?vcs_url=git+https://github.com/fork/pad@${COMMIT}`);
});

it.each([
  [
    `git = "https://git.example/pad?subdirectory=lib%2Fpad&rev=main#${COMMIT}"`,
    { vcs_url: `git+https://git.example/pad@${COMMIT}#lib/pad` },
  ],
  ['url = "https://files.example/pad.whl"', { download_url: 'https://files.example/pad.whl' }],
  ['path = "vendor/pad.whl"', { download_url: 'file:vendor/pad.whl' }],
  ['directory = "../pad"', { download_url: 'file:../pad' }],
  ['editable = "packages/pad"', { download_url: 'file:packages/pad' }],
  ['registry = "wheels"', { download_url: 'file:wheels' }],
  ['registry = "https://me:pw@pypi.example/simple"', { registry: 'https://pypi.example/simple' }],
])('gives the source of a uv package with %s', (written, source) => {
  expect(sourceIn('uv.lock', `version = 1\n${uvPackage(written)}`)).toEqual(source);
});

it("keeps a fork apart from the registry's package of the same version", () => {
  const fork = `git = "https://git.example/pad#${COMMIT}"`;
  const root = `[[package]]\nname = "app"\nsource = { virtual = "." }\ndependencies = [{ name = "pad", version = "1.3.0", source = { ${fork} } }]\n`;
  const text = `version = 1\n${root}${uvPackage(fork)}${uvPackage('registry = "https://pypi.example"')}`;
  const { packages, direct } = mergeLocks(new Map([['uv.lock', Buffer.from(text)]]));
  expect(packages).toHaveLength(2);
  expect(direct).toEqual([expect.stringContaining('vcs_url')]);
});
