import type { z } from 'zod';
import { assertFitsInHeap, jsonSizeProblem } from '../util/files/index.ts';
import { canonicalJson, exceededLimit, parseJson, validate } from '../util/index.ts';
import type { Folder } from './folder.ts';
import type { BaseManifest, Files } from './manifest.ts';

export const isSameJson = (a: unknown, b: unknown): boolean => canonicalJson(a) === canonicalJson(b);

/**
 * Reads the files of an untrusted bundle, and throws if one is missing or invalid. Each file is read once, so that
 * every check sees the same bytes.
 */
export class BundleReader<Manifest extends BaseManifest = BaseManifest> {
  readonly manifest: Manifest;
  readonly artifactPaths: string[];
  private readonly bytesByPath: Files = new Map();

  constructor(
    readonly folder: Folder,
    readonly manifestPath: string,
    manifestSchema: z.ZodType<Manifest>,
  ) {
    this.manifest = this.json(manifestPath, manifestSchema);
    this.artifactPaths = this.manifest.artifacts.map(({ path }) => path);
  }

  bytes(path: string): Buffer {
    if (this.folder.entries.get(path) !== 'file') throw new Error(`${path} is missing`);
    const bytes = this.bytesByPath.get(path) ?? this.folder.read(path);
    this.bytesByPath.set(path, bytes);
    return bytes;
  }

  files(paths: string[]): Files {
    return new Map(paths.map((path) => [path, this.bytes(path)]));
  }

  text(path: string): string {
    assertFitsInHeap(path, this.bytes(path));
    return this.bytes(path).toString();
  }

  json<Value>(path: string, schema: z.ZodType<Value>): Value {
    const text = this.text(path);
    const tooMuch = jsonSizeProblem(text);
    if (tooMuch) throw new Error(`${path}: ${tooMuch}`);
    const parsed = parseJson(text);
    if (!parsed.ok) throw new Error(`${path} is not JSON`);
    const excess = exceededLimit(parsed.value, { characters: Number.POSITIVE_INFINITY, depth: 100 });
    if (excess) throw new Error(`${path} is ${excess}`);
    return validate(schema, parsed.value, { locate: () => path });
  }
}
