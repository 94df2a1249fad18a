import { isDeepStrictEqual } from 'node:util';
import { PackageURL } from 'packageurl-js';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { parseOptionsFor } from '../../../util/index.ts';
import { hashesOf, type Lock, type ReadOptions } from './locked-package.ts';
import { fileSource, gitSource, isWebAddress, publicAddress, type Qualifiers } from './package-source.ts';

const place = z.string().optional().catch(undefined);
const sourceSchema = z.object({
  registry: place,
  git: place,
  url: place,
  path: place,
  directory: place,
  editable: place,
  virtual: place,
});

/** A dependency names a version and a source only where the lock has several. */
const needs = z.array(
  z.object({
    name: z.string(),
    version: z.string().optional(),
    source: sourceSchema.optional().catch(undefined),
  }),
);
const groups = z.record(z.string(), needs).default({});
const file = z.object({ hash: z.string().default('') });

const packageSchema = z.object({
  name: z.string(),
  version: z.string().optional(),
  source: sourceSchema.default({}),
  sdist: file.optional(),
  wheels: z.array(file).default([]),
  dependencies: needs.default([]),
  'optional-dependencies': groups,
  'dev-dependencies': groups,
});
type Package = z.output<typeof packageSchema>;

const lockSchema = z.object({ version: z.literal(1), package: z.array(packageSchema).default([]) });

/** A `registry` may also be a folder of wheels. */
const registryOf = ({ source: { registry = '' } }: Package): string | undefined =>
  isWebAddress(registry) ? publicAddress(registry) : undefined;

function sourceOf(each: Package): Qualifiers | undefined {
  if (each.source.git) return gitSource(each.source.git);
  const file = Object.values(each.source).find(Boolean);
  return file && !registryOf(each) ? fileSource(file) : undefined;
}

const isMember = ({ source }: Package): boolean =>
  source.editable !== undefined || source.virtual !== undefined;
const isRoot = ({ source }: Package): boolean => (source.editable ?? source.virtual) === '.';

export function readUvLock(text: string, { withSources }: ReadOptions): Lock {
  const purlOf = (each: Package): string =>
    new PackageURL(
      'pypi',
      undefined,
      each.name,
      each.version,
      withSources ? sourceOf(each) : undefined,
    ).toString();
  const written = parse(text);
  const all = lockSchema.parse(written, parseOptionsFor(written)).package;
  const resolve = (wanted: z.output<typeof needs>): Package[] =>
    wanted.flatMap(({ name, version, source }) =>
      all.filter(
        (each) =>
          each.name === name &&
          (!version || each.version === version) &&
          (!source || isDeepStrictEqual(each.source, source)),
      ),
    );
  const atRunTime = (each: Package): Package[] =>
    resolve([...each.dependencies, ...Object.values(each['optional-dependencies']).flat()]);
  const needsOf = (each: Package): string[] =>
    [...atRunTime(each), ...resolve(Object.values(each['dev-dependencies']).flat())].map(purlOf);

  const shipped = new Set(all.filter(isMember));
  for (const each of shipped) for (const need of atRunTime(each)) shipped.add(need);
  return {
    direct: [
      ...all.filter(isRoot).flatMap(needsOf),
      ...all.filter((each) => isMember(each) && !isRoot(each)).map(purlOf),
    ],
    packages: all
      .filter((each) => !isRoot(each))
      .map((each) => {
        // With several wheels and no source, no one file is the package.
        const [algorithm = '', digest = ''] =
          (each.sdist ?? (each.wheels.length === 1 ? each.wheels[0] : undefined))?.hash.split(':') ?? [];
        const isDev = shipped.size > 0 && !shipped.has(each);
        return {
          purl: purlOf(each),
          name: each.name,
          version: each.version,
          registry: registryOf(each),
          hashes: hashesOf(algorithm, digest),
          isDev,
          needs: needsOf(each),
        };
      }),
  };
}
