import { type Case, toStoredCase } from '../../bench/index.ts';
import { isRecord } from '../../util/index.ts';
import { hideLikelySecrets } from '../../util/secrets/index.ts';
import { publicFileName } from '../snapshot/public-names.ts';
import { digestOfCase } from '../snapshot/take-snapshot.ts';
import type { Scrubber } from './scrubber.ts';

/** Arguments, results and state, which may hold a secret of any shape. */
const PAYLOAD_KEY =
  /^(?:result|match_arguments|expected_arguments|arguments_schema|initial_state|files|args|args_contain|inputSchema|history|progress)$/;
/** Identifiers, which the scrubber would hide because they are not ordinary words. */
const IDENTIFIER_KEY = /^(?:id|tags|supported_versions|kind|type|primary_evaluator|goal|technique|channel)$/;

/** The contents of cases.json: each case once, without its payloads. The digest covers the whole case. */
export async function publicCases(cases: AsyncIterable<Case>, scrub: Scrubber): Promise<object> {
  function redact(value: unknown, key = ''): unknown {
    if (PAYLOAD_KEY.test(key)) return '[omitted]';
    if (Array.isArray(value)) return value.map((item) => redact(item, key));
    if (isRecord(value))
      return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, redact(field, name)]));
    if (typeof value !== 'string') return value;
    return IDENTIFIER_KEY.test(key) ? hideLikelySecrets(value) : scrub.text(value);
  }

  const byDigest = new Map<string, object>();
  for await (const testCase of cases) {
    const { id, origin, suite: _suite, taskId: _taskId, dialogue, ...scenario } = toStoredCase(testCase);
    const digest = scrub.digest(digestOfCase(testCase));
    const content = redact(dialogue ?? scenario);
    byDigest.set(digest, { id: hideLikelySecrets(id), digest, file: publicFileName(origin), case: content });
  }
  return { schema_version: 'mantlet.cases.v1', cases: [...byDigest.values()] };
}
