import { z } from 'zod';
import { canonicalJson, exceededLimit, parseJson } from '../../core/json.ts';
import { validate } from '../../core/validate.ts';
import { VERDICTS } from '../../reports/gate/checks.ts';
import { thresholdsSchema } from '../../reports/gate/thresholds.ts';
import {
  ARTIFACTS,
  type Evidence,
  evidenceSchema,
  type Files,
  MANIFEST,
  type Manifest,
  manifestSchema,
} from '../bundle.ts';
import type { Folder } from './folder.ts';

const gateSchema = z.looseObject({
  schema_version: z.literal('mantlet.release-gate.v1'),
  verdict: z.enum(VERDICTS),
  compared: z.array(z.array(z.string()).min(1).max(2)),
  policy: thresholdsSchema,
  policy_hash: z.string(),
  source_snapshot_hash: z.string(),
  result_hash: z.string(),
  checks: z.array(z.looseObject({})),
});

export const isSame = (a: unknown, b: unknown): boolean => canonicalJson(a) === canonicalJson(b);

/** Reads each file once, so that every check judges the same bytes. Whatever cannot be read throws. */
export class OpenedBundle {
  private readonly bytesByPath = new Map<string, Buffer>();
  private readonly documents = new Map<unknown, unknown>();

  constructor(readonly folder: Folder) {}

  bytes(path: string): Buffer {
    if (this.folder.entries.get(path) !== 'file') throw new Error(`${path} is missing`);
    const bytes = this.bytesByPath.get(path) ?? this.folder.read(path);
    this.bytesByPath.set(path, bytes);
    return bytes;
  }

  files(paths: string[]): Files {
    return new Map(paths.map((path) => [path, this.bytes(path)]));
  }

  json<Value>(path: string, schema: z.ZodType<Value>): Value {
    const parsed = parseJson(this.bytes(path).toString());
    if (!parsed.ok) throw new Error(`${path} is not JSON`);
    const excess = exceededLimit(parsed.value, { characters: Number.POSITIVE_INFINITY, depth: 100 });
    if (excess) throw new Error(`${path} is ${excess}`);
    return validate(schema, parsed.value, { locate: () => path });
  }

  get manifest(): Manifest {
    return this.once(MANIFEST, manifestSchema);
  }

  get evidence(): Evidence {
    return this.once(ARTIFACTS.evidence, evidenceSchema);
  }

  get gate(): z.output<typeof gateSchema> {
    return this.once(ARTIFACTS.gate, gateSchema);
  }

  get artifactPaths(): string[] {
    return this.manifest.artifacts.map(({ path }) => path);
  }

  private once<Value>(path: string, schema: z.ZodType<Value>): Value {
    if (!this.documents.has(path)) this.documents.set(path, this.json(path, schema));
    return this.documents.get(path) as Value;
  }
}
