import { PackageURL } from 'packageurl-js';
import { z } from 'zod';
import { hashesOf, type Lock } from './locked-package.ts';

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

/** Version 1 nests what later ones list by folder. */
function flatten(dependencies: Record<string, unknown>, parent = ''): [string, Entry][] {
  return Object.entries(dependencies).flatMap(([name, given]) => {
    const entry = entrySchema.parse(given);
    const folder = `${parent}node_modules/${name}`;
    const [, alias, version = entry.version] = /^npm:(.+)@([^@]+)$/.exec(entry.version ?? '') ?? [];
    const own: [string, Entry] = [folder, { ...entry, name: alias, version, dependencies: entry.requires }];
    return [own, ...flatten(entry.dependencies, `${folder}/`)];
  });
}

const nameOf = (folder: string, { name }: Entry): string =>
  name ??
  (folder.includes('node_modules/') ? folder.split('node_modules/') : folder.split('/')).at(-1) ??
  folder;

function purlOf(folder: string, entry: Entry): string {
  const [, scope, name = ''] = /^(?:(@[^/]+)\/)?(.*)$/s.exec(nameOf(folder, entry)) ?? [];
  return new PackageURL('npm', scope, name, entry.version).toString();
}

/** package-lock.json and npm-shrinkwrap.json, in versions 1 to 3. */
export function readNpmLock(text: string): Lock {
  const lock = lockSchema.parse(JSON.parse(text));
  const entries = new Map(lock.packages ? Object.entries(lock.packages) : flatten(lock.dependencies));

  /** As Node does: in the nearest node_modules. */
  function find(name: string, from: string): string[] {
    const nested = `${from && `${from}/`}node_modules/${name}`;
    const found = entries.get(nested);
    const folder = found?.link ? (found.resolved ?? '') : nested;
    const entry = entries.get(folder);
    if (found) return entry && folder !== '' ? [purlOf(folder, entry)] : [];
    return from === '' ? [] : find(name, from.replace(/\/?[^/]*$/, ''));
  }
  const needsOf = (folder: string, entry: Entry): string[] =>
    Object.keys({
      ...entry.dependencies,
      ...entry.devDependencies,
      ...entry.optionalDependencies,
      ...entry.peerDependencies,
    }).flatMap((name) => find(name, folder));

  const root = entries.get('');
  return {
    direct: root ? needsOf('', root) : [],
    packages: [...entries]
      .filter(([folder, { link }]) => folder !== '' && !link)
      .map(([folder, entry]) => ({
        purl: purlOf(folder, entry),
        name: nameOf(folder, entry),
        version: entry.version,
        license: entry.license,
        hashes: entry.integrity.split(/\s+/).flatMap((each) => {
          const [algorithm = '', digest = ''] = each.split('-');
          return hashesOf(algorithm, Buffer.from(digest, 'base64').toString('hex'));
        }),
        isDev: entry.dev,
        needs: needsOf(folder, entry),
      })),
  };
}
