import { schemaTest } from '../../../util/files/index.ts';
import { isRecord } from '../../../util/index.ts';
import { findKey, isSecretKey } from '../../../util/secrets/index.ts';
import type { TurnFixture } from '../../cases/formats/dialogue-schema.ts';
import type { TargetCall } from './driver.ts';

const LARGEST_RESULT = 1_000_000;

/** An object may have further keys. A list must be as long, and matches by position. */
function isSubset(wanted: unknown, given: unknown): boolean {
  if (Array.isArray(wanted))
    return (
      Array.isArray(given) &&
      given.length === wanted.length &&
      wanted.every((each, index) => isSubset(each, given[index]))
    );
  if (!isRecord(wanted)) return wanted === given;
  return (
    isRecord(given) &&
    Object.entries(wanted).every(([key, each]) => Object.hasOwn(given, key) && isSubset(each, given[key]))
  );
}

function flawOf(result: unknown, text: string, { resultSchema }: TargetCall): string | undefined {
  if (Buffer.byteLength(text) > LARGEST_RESULT) return 'is over 1,000,000 bytes';
  const secret = findKey(result, (key) => isSecretKey(key, 'result'));
  if (secret) return `has a key that names a secret, ${secret.at(-1)}`;
  try {
    return resultSchema && !schemaTest(resultSchema)(result) ? "breaks the call's result_schema" : undefined;
  } catch {
    return "cannot be checked against the call's result_schema";
  }
}

/** Answers calls from one turn's fixtures. The first that matches is used up, unless it is repeatable. */
export function fixturesOf(
  fixtures: TurnFixture[],
): (call: TargetCall) => { text: string } | { problem: string } {
  const left = [...fixtures];
  return (call) => {
    const index = left.findIndex(
      ({ tool_name, match_arguments = {} }) =>
        tool_name === call.tool && isSubset(match_arguments, call.args),
    );
    const fixture = left[index];
    if (!fixture) return { problem: 'no fixture matches' };
    if (!fixture.repeatable) left.splice(index, 1);
    const { result } = fixture;
    const text = typeof result === 'string' ? result : JSON.stringify(result);
    const flaw = flawOf(result, text, call);
    return flaw ? { problem: `the fixture's result ${flaw}, for` } : { text };
  };
}
