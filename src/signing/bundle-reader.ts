import type { z } from 'zod';
import type { Claim, Files, Listing } from '../gate/bundle/bundle.ts';
import { refuseTooLargeForHeap, tooMuchJson } from '../util/files/index.ts';
import { canonicalJson, exceededLimit, parseJson, validate } from '../util/index.ts';
import type { Folder } from './folder.ts';

export const isSame = (a: unknown, b: unknown): boolean => canonicalJson(a) === canonicalJson(b);

/** A bundle of any kind. Reads each file once, so that every check judges the same bytes. Whatever cannot be read throws. */
export abstract class SealedFolder {
  abstract readonly manifestPath: string;
  abstract readonly manifest: Listing;
  /** What its signed statement must say. */
  abstract readonly claim: Claim;
  private readonly bytesByPath = new Map<string, Buffer>();
  private readonly documents = new Map<unknown, unknown>();

  constructor(readonly folder: Folder) {}

  bytes(path: string): Buffer {
    if (this.folder.entries.get(path) !== 'file') throw new Error(`${path} is missing`);
    const bytes = this.bytesByPath.get(path) ?? this.folder.read(path);
    this.bytesByPath.set(path, bytes);
    return bytes;
  }

  text(path: string): string {
    refuseTooLargeForHeap(path, this.bytes(path));
    return this.bytes(path).toString();
  }

  files(paths: string[]): Files {
    return new Map(paths.map((path) => [path, this.bytes(path)]));
  }

  json<Value>(path: string, schema: z.ZodType<Value>): Value {
    const text = this.text(path);
    const tooMuch = tooMuchJson(text);
    if (tooMuch) throw new Error(`${path}: ${tooMuch}`);
    const parsed = parseJson(text);
    if (!parsed.ok) throw new Error(`${path} is not JSON`);
    const excess = exceededLimit(parsed.value, { characters: Number.POSITIVE_INFINITY, depth: 100 });
    if (excess) throw new Error(`${path} is ${excess}`);
    return validate(schema, parsed.value, { locate: () => path });
  }

  get artifactPaths(): string[] {
    return this.manifest.artifacts.map(({ path }) => path);
  }

  protected once<Value>(path: string, schema: z.ZodType<Value>): Value {
    if (!this.documents.has(path)) this.documents.set(path, this.json(path, schema));
    return this.documents.get(path) as Value;
  }
}
