import { type Run, runsIn } from '../../bench/index.ts';
import type { Store } from '../../store/index.ts';
import { isRecord } from '../../util/index.ts';
import { hideLikelySecrets } from '../../util/secrets/index.ts';
import { fileName } from '../public-text.ts';
import { digestOfCase } from '../snapshot/take-snapshot.ts';

/** Arguments, results and state, in any of which a secret may have any shape. */
const PAYLOADS =
  /^(?:result|match_arguments|expected_arguments|arguments_schema|initial_state|files|args|args_contain|inputSchema|history|progress)$/;
/** Names, which are no ordinary words and would all be hidden. */
const NAMES = /^(?:id|tags|supported_versions|kind|type|primary_evaluator|goal|technique|channel)$/;

/** Each case once, as it was played but for its payloads. The digest is of the whole case. */
export async function caseSnapshots(
  store: Store,
  runs: Run[],
  hide: (text: string) => string,
  hideDigest: (digest: string) => string,
): Promise<object> {
  function shown(value: unknown, key = ''): unknown {
    if (PAYLOADS.test(key)) return '[omitted]';
    if (Array.isArray(value)) return value.map((each) => shown(each, key));
    if (isRecord(value))
      return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, shown(each, name)]));
    if (typeof value !== 'string') return value;
    return NAMES.test(key) ? hideLikelySecrets(value) : hide(value);
  }

  const cases = new Map<string, object>();
  for (const run of runs) {
    for await (const each of runsIn(store).cases(run.id)) {
      const { id, origin, suite: _suite, taskId: _taskId, dialogue, ...scenario } = each;
      const digest = hideDigest(digestOfCase(each));
      cases.set(digest, {
        id: hideLikelySecrets(id),
        digest,
        file: fileName(origin),
        case: shown(dialogue ?? scenario),
      });
    }
  }
  return { schema_version: 'mantlet.cases.v1', cases: [...cases.values()] };
}
