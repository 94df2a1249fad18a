import { isDeepStrictEqual } from 'node:util';
import { PackageURL } from 'packageurl-js';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { parseOptionsFor } from '../../../util/index.ts';
import {
  fileSource,
  gitSource,
  isWebAddress,
  type LockedPackage,
  type LockFile,
  type PurlQualifiers,
  packageHashes,
  publicAddress,
} from './package-source.ts';

const location = z.string().optional().catch(undefined);
const sourceSchema = z.object({
  registry: location,
  git: location,
  url: location,
  path: location,
  directory: location,
  editable: location,
  virtual: location,
});

/** A dependency names a version and a source only where the lock has several. */
const dependencySchema = z.object({
  name: z.string(),
  version: z.string().optional(),
  source: sourceSchema.optional().catch(undefined),
});
type Dependency = z.output<typeof dependencySchema>;
const groups = z.record(z.string(), z.array(dependencySchema)).default({});
const fileSchema = z.object({ hash: z.string().default('') });

const packageSchema = z.object({
  name: z.string(),
  version: z.string().optional(),
  source: sourceSchema.default({}),
  sdist: fileSchema.optional(),
  wheels: z.array(fileSchema).default([]),
  dependencies: z.array(dependencySchema).default([]),
  'optional-dependencies': groups,
  'dev-dependencies': groups,
});
type Package = z.output<typeof packageSchema>;

const lockSchema = z.object({ version: z.literal(1), package: z.array(packageSchema).default([]) });

/** A `registry` may also be a folder of wheels. */
const registryOf = ({ source: { registry = '' } }: Package): string | undefined =>
  isWebAddress(registry) ? publicAddress(registry) : undefined;

function sourceOf(pkg: Package): PurlQualifiers | undefined {
  if (pkg.source.git) return gitSource(pkg.source.git);
  const file = Object.values(pkg.source).find(Boolean);
  return file && !registryOf(pkg) ? fileSource(file) : undefined;
}

const isWorkspaceMember = ({ source }: Package): boolean =>
  source.editable !== undefined || source.virtual !== undefined;
const isRoot = ({ source }: Package): boolean => (source.editable ?? source.virtual) === '.';

export function readUvLock(text: string, withSources: boolean): LockFile {
  const written = parse(text);
  const packages = lockSchema.parse(written, parseOptionsFor(written)).package;

  function purlOf(pkg: Package): string {
    const source = withSources ? sourceOf(pkg) : undefined;
    return new PackageURL('pypi', undefined, pkg.name, pkg.version, source).toString();
  }
  const resolve = ({ name, version, source }: Dependency): Package[] =>
    packages.filter(
      (pkg) =>
        pkg.name === name &&
        (!version || pkg.version === version) &&
        (!source || isDeepStrictEqual(pkg.source, source)),
    );
  const runtimeDependencies = (pkg: Package): Package[] =>
    [...pkg.dependencies, ...Object.values(pkg['optional-dependencies']).flat()].flatMap(resolve);
  const dependenciesOf = (pkg: Package): string[] =>
    [...runtimeDependencies(pkg), ...Object.values(pkg['dev-dependencies']).flat().flatMap(resolve)].map(
      purlOf,
    );

  const shipped = new Set(packages.filter(isWorkspaceMember));
  for (const pkg of shipped) for (const dependency of runtimeDependencies(pkg)) shipped.add(dependency);

  function describe(pkg: Package): LockedPackage {
    // With several wheels and no source archive, no single file is the package.
    const file = pkg.sdist ?? (pkg.wheels.length === 1 ? pkg.wheels[0] : undefined);
    const [algorithm = '', digest = ''] = file?.hash.split(':') ?? [];
    return {
      purl: purlOf(pkg),
      name: pkg.name,
      version: pkg.version,
      registry: registryOf(pkg),
      hashes: packageHashes(algorithm, digest),
      isDev: shipped.size > 0 && !shipped.has(pkg),
      dependencies: dependenciesOf(pkg),
    };
  }
  const others = packages.filter((pkg) => !isRoot(pkg));
  const direct = [
    ...packages.filter(isRoot).flatMap(dependenciesOf),
    ...others.filter(isWorkspaceMember).map(purlOf),
  ];
  return { direct, packages: others.map(describe) };
}
