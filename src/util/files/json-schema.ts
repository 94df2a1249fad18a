import { createRequire } from 'node:module';
import { createContext, Script } from 'node:vm';
import type { Ajv2020, Options, ValidateFunction } from 'ajv/dist/2020.js';
import { LRUCache } from 'lru-cache';
import type { JsonObject } from '../index.ts';

const TIME_LIMIT_SECONDS = 2;
const AJV_OPTIONS: Options = {
  strict: false,
  validateFormats: false,
  meta: false,
  validateSchema: false,
  ownProperties: true,
};

const context = createContext({});
const callWork = new Script('work()');
const validators = new LRUCache<string, ValidateFunction>({ max: 200 });

/** Runs synchronous work with a time limit. A pattern or a schema that someone else wrote may never finish. */
export function runWithTimeLimit<Result>(work: () => Result): Result {
  context.work = work;
  try {
    return callWork.runInContext(context, { timeout: TIME_LIMIT_SECONDS * 1000 });
  } catch (error) {
    const isTimeout = (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    throw isTimeout ? new Error(`it ran for over ${TIME_LIMIT_SECONDS} seconds`) : error;
  }
}

function compile({ $schema: _draft, $async: _isAsync, ...schema }: JsonObject): ValidateFunction {
  const Ajv: typeof Ajv2020 = createRequire(import.meta.url)('ajv/dist/2020.js').Ajv2020;
  // Each schema gets its own instance, so that it cannot refer to another's `$id`.
  return new Ajv(AJV_OPTIONS).compile(schema);
}

/** Compiles a JSON Schema, read as draft 2020-12, and throws if it is not valid. No `$ref` is fetched. */
export function compileJsonSchema(schema: JsonObject): (value: unknown) => boolean {
  const key = JSON.stringify(schema);
  const validator = validators.get(key) ?? compile(schema);
  validators.set(key, validator);
  return (value) => runWithTimeLimit(() => validator(value));
}
