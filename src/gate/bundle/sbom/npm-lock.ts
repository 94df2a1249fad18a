import { PackageURL } from 'packageurl-js';
import { z } from 'zod';
import { parseOptionsFor } from '../../../util/index.ts';
import {
  fileSource,
  gitSource,
  type LockFile,
  type PurlQualifiers,
  packageHashes,
  publicAddress,
} from './package-source.ts';

const ranges = z.record(z.string(), z.unknown()).default({});

const entrySchema = z.object({
  name: z.string().optional(),
  version: z.string().optional(),
  resolved: z.string().optional().catch(undefined),
  integrity: z.string().default(''),
  license: z.string().optional().catch(undefined),
  dev: z.boolean().default(false),
  link: z.boolean().default(false),
  dependencies: ranges,
  devDependencies: ranges,
  optionalDependencies: ranges,
  peerDependencies: ranges,
  requires: ranges.catch({}),
});
type Entry = z.output<typeof entrySchema>;

const lockSchema = z.object({
  lockfileVersion: z.int().min(1).max(3),
  packages: z.record(z.string(), entrySchema).optional(),
  dependencies: ranges,
});

/** Version 1 nests its packages, while later versions list them by folder. */
function flatten(dependencies: Record<string, unknown>, parent = ''): [string, Entry][] {
  return Object.entries(dependencies).flatMap(([name, given]) => {
    const entry = entrySchema.parse(given);
    const folder = `${parent}node_modules/${name}`;
    const [, alias, version = entry.version] = /^npm:(.+)@([^@]+)$/.exec(entry.version ?? '') ?? [];
    const flat: [string, Entry] = [folder, { ...entry, name: alias, version, dependencies: entry.requires }];
    return [flat, ...flatten(entry.dependencies, `${folder}/`)];
  });
}

const nameOf = (folder: string, { name }: Entry): string =>
  name ?? folder.split(folder.includes('node_modules/') ? 'node_modules/' : '/').at(-1) ?? folder;

const GIT_HOSTS = {
  github: 'github.com',
  gitlab: 'gitlab.com',
  bitbucket: 'bitbucket.org',
  gist: 'gist.github.com',
};

/** Version 1 of the lock file has the source in place of the version, unless that is a registry. */
const isSource = (version = ''): boolean => /^[a-z+]+:/.test(version);

/** A registry serves each version as `NAME/-/NAME-VERSION.tgz`, and GitHub's as `download/NAME/VERSION/HASH`. */
function registryOf(folder: string, entry: Entry): string | undefined {
  const address = publicAddress(entry.resolved ?? '')
    .replace(/%2f/gi, '/')
    .replaceAll('%40', '@');
  const name = nameOf(folder, entry);
  const isTarball = address.endsWith(`-${entry.version}.tgz`);
  const end = address.indexOf(isTarball ? `/${name}/-/` : `/download/${name}/${entry.version}/`);
  return end > 0 && /^https?:/.test(address) ? address.slice(0, end) : undefined;
}

/** Undefined for a package from a registry, whose address npm can be configured to leave out. */
function sourceOf(folder: string, entry: Entry): PurlQualifiers | undefined {
  if (!folder.includes('node_modules/')) return fileSource(folder);
  const location = isSource(entry.version) ? entry.version : entry.resolved;
  if (!location || registryOf(folder, entry)) return undefined;
  const [short, host] = Object.entries(GIT_HOSTS).find(([name]) => location.startsWith(`${name}:`)) ?? [];
  if (short) return gitSource(location.replace(`${short}:`, `https://${host}/`));
  return /^(?:git[+:]|ssh:)/.test(location) ? gitSource(location) : fileSource(location);
}

/** Reads package-lock.json and npm-shrinkwrap.json, in versions 1 to 3. */
export function readNpmLock(text: string, withSources: boolean): LockFile {
  const written: unknown = JSON.parse(text);
  const lock = lockSchema.parse(written, parseOptionsFor(written));
  const entries = new Map(lock.packages ? Object.entries(lock.packages) : flatten(lock.dependencies));

  const versionOf = ({ version }: Entry) => (withSources && isSource(version) ? undefined : version);
  function purlOf(folder: string, entry: Entry): string {
    const [, scope, name = ''] = /^(?:(@[^/]+)\/)?(.*)$/s.exec(nameOf(folder, entry)) ?? [];
    const source = withSources ? sourceOf(folder, entry) : undefined;
    return new PackageURL('npm', scope, name, versionOf(entry), source).toString();
  }

  /** Resolves a dependency as Node does, in the nearest node_modules. */
  function resolve(name: string, from: string): string[] {
    const nested = `${from && `${from}/`}node_modules/${name}`;
    const found = entries.get(nested);
    const folder = found?.link ? (found.resolved ?? '') : nested;
    const entry = entries.get(folder);
    if (found) return entry && folder !== '' ? [purlOf(folder, entry)] : [];
    return from === '' ? [] : resolve(name, from.replace(/\/?[^/]*$/, ''));
  }
  function dependenciesOf(folder: string, entry: Entry): string[] {
    const { dependencies, devDependencies, optionalDependencies, peerDependencies } = entry;
    const names = Object.keys({
      ...dependencies,
      ...devDependencies,
      ...optionalDependencies,
      ...peerDependencies,
    });
    return names.flatMap((name) => resolve(name, folder));
  }

  const root = entries.get('');
  return {
    direct: root ? dependenciesOf('', root) : [],
    packages: [...entries]
      .filter(([folder, { link }]) => folder !== '' && !link)
      .map(([folder, entry]) => ({
        purl: purlOf(folder, entry),
        name: nameOf(folder, entry),
        version: versionOf(entry),
        license: entry.license,
        registry: registryOf(folder, entry),
        hashes: entry.integrity.split(/\s+/).flatMap((hash) => {
          const [algorithm = '', digest = ''] = hash.split('-');
          return packageHashes(algorithm, Buffer.from(digest, 'base64').toString('hex'));
        }),
        isDev: entry.dev,
        dependencies: dependenciesOf(folder, entry),
      })),
  };
}
