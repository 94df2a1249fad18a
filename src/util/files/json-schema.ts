import { createRequire } from 'node:module';
import type { Ajv2020, ValidateFunction } from 'ajv/dist/2020.js';
import { LRUCache } from 'lru-cache';
import type { JsonObject } from '../index.ts';
import { bounded } from './bounded.ts';

const compiled = new LRUCache<string, ValidateFunction>({ max: 200 });

function compile({ $schema: _draft, $async: _isAsync, ...schema }: JsonObject): ValidateFunction {
  const Validator: typeof Ajv2020 = createRequire(import.meta.url)('ajv/dist/2020.js').Ajv2020;
  // One each, so that no schema can see another's `$id`.
  return new Validator({
    strict: false,
    validateFormats: false,
    meta: false,
    validateSchema: false,
    ownProperties: true,
  }).compile(schema);
}

/** A test against a JSON Schema, read as 2020-12. Throws for a schema that is not valid. Nothing is fetched. */
export function schemaTest(schema: JsonObject): (value: unknown) => boolean {
  const key = JSON.stringify(schema);
  const test = compiled.get(key) ?? compile(schema);
  compiled.set(key, test);
  return (value) => bounded(() => test(value));
}
