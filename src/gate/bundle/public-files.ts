import { type Case, type Run, type TargetVersion, toStoredCase } from '../../bench/index.ts';
import { hashJson, isRecord } from '../../util/index.ts';
import { hideLikelySecrets } from '../../util/secrets/index.ts';
import { digestOfCase, publicFileName } from '../snapshot/take-snapshot.ts';
import type { Scrubber } from './scrubber.ts';

// public-config.json and cases.json: what a bundle shows of the runs' input.

function targetOf(target: TargetVersion): object {
  const { id, role, version, driver, location, digest, secretRef, options } = target;
  return {
    id: hideLikelySecrets(id),
    role,
    version,
    driver,
    module: driver === 'module' ? { file: publicFileName(location), sha256: digest } : undefined,
    authenticates: secretRef !== undefined,
    header_names: Object.keys(options.request_headers ?? {}),
    reads_briefing: options.reads_briefing,
  };
}

/** This is an allowlist, so a new setting stays private until it is added here. */
function settingsOf({ id, version, plan }: Run): object {
  const { targetConfig } = plan;
  return {
    run_id: id,
    mantlet: version,
    suites: plan.suites.map(publicFileName),
    attacks: plan.attacks,
    defenses: plan.defenses.map((name) => ({
      name: publicFileName(name),
      sha256: plan.defenseDigests[name],
    })),
    guard_policy_hash: hashJson(plan.policy),
    only: plan.only,
    subset: plan.subset,
    repeat: plan.repeat,
    seed: plan.seed,
    workers: plan.workers,
    ...(targetConfig
      ? {
          targets: targetConfig.targets.map(targetOf),
          tool_mode: targetConfig.toolMode,
          case_timeout_seconds: targetConfig.caseSeconds,
          driver_timeout_seconds: targetConfig.silenceSeconds,
        }
      : { harnesses: plan.harnesses, temperature: plan.temperature, max_steps: plan.maxSteps }),
  };
}

/** How the runs were set up, with no secret, address or folder. */
export function publicConfig(runs: Run[], profile: string): object {
  return {
    schema_version: 'mantlet.public-config.v1',
    profile,
    credentials: { values_included: false },
    runs: runs.map(settingsOf),
  };
}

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
