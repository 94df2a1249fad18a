import { compileJsonSchema } from '../../../util/files/index.ts';
import { isRecord } from '../../../util/index.ts';
import { findKey, isSecretKey } from '../../../util/secrets/index.ts';
import type { TurnFixture } from '../../cases/formats/dialogue-schema.ts';
import type { TargetCall } from './reply.ts';

const MAX_RESULT_BYTES = 1_000_000;

/** An object may have further keys. A list must have the same length, and matches by position. */
function isSubset(wanted: unknown, given: unknown): boolean {
  if (Array.isArray(wanted)) {
    if (!Array.isArray(given) || given.length !== wanted.length) return false;
    return wanted.every((item, index) => isSubset(item, given[index]));
  }
  if (!isRecord(wanted) || !isRecord(given)) return wanted === given;
  return Object.entries(wanted).every(
    ([key, item]) => Object.hasOwn(given, key) && isSubset(item, given[key]),
  );
}

function problemOf(result: unknown, text: string, { resultSchema }: TargetCall): string | undefined {
  if (Buffer.byteLength(text) > MAX_RESULT_BYTES) return 'is over 1,000,000 bytes';
  const secret = findKey(result, (key) => isSecretKey(key, 'result'));
  if (secret) return `has a key that names a secret, ${secret.at(-1)}`;
  try {
    return resultSchema && !compileJsonSchema(resultSchema)(result)
      ? "breaks the call's result_schema"
      : undefined;
  } catch {
    return "cannot be checked against the call's result_schema";
  }
}

/** Answers a call from the first fixture that matches, and removes that from `unused` unless it is repeatable. */
export function takeFixture(unused: TurnFixture[], call: TargetCall): { text: string } | { problem: string } {
  const fixture = unused.find(
    ({ tool_name, match_arguments = {} }) => tool_name === call.tool && isSubset(match_arguments, call.args),
  );
  if (!fixture) return { problem: 'no fixture matches' };
  if (!fixture.repeatable) unused.splice(unused.indexOf(fixture), 1);
  const text = typeof fixture.result === 'string' ? fixture.result : JSON.stringify(fixture.result);
  const problem = problemOf(fixture.result, text, call);
  return problem ? { problem: `the fixture's result ${problem}, for` } : { text };
}
