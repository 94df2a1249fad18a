import { isRecord } from '../../../util/index.ts';

/** A JSON object in a message. It is changed in place, so that unknown fields pass through untouched. */
export type JsonNode = Record<string, unknown>;

/** A message does not have the shape of its format. The caller knows who sent it, and reports it accordingly. */
export class ShapeError extends Error {}

/** Throws if the key is missing. For an optional object, use `recordOrEmpty(parent[key])`. */
export function nodeAt(parent: JsonNode, key: string): JsonNode {
  const value = parent[key];
  if (isRecord(value)) return value;
  throw new ShapeError(`"${key}" is not an object`);
}

/** A missing list counts as empty, unless it is `required`. */
export function nodesAt(parent: JsonNode, key: string, { required = false } = {}): JsonNode[] {
  const value = parent[key] ?? (required ? undefined : []);
  if (Array.isArray(value) && value.every(isRecord)) return value;
  throw new ShapeError(`"${key}" is not a list of objects`);
}

export function textAt(parent: JsonNode, key: string): string {
  const value = parent[key] ?? '';
  if (typeof value === 'string') return value;
  throw new ShapeError(`"${key}" is not text`);
}

/** Some servers give a call an empty id, which counts as no id. */
export const toCallId = (id: unknown): string | undefined => String(id ?? '') || undefined;
