import type { Run, TargetVersion } from '../../bench/index.ts';
import { hashJson } from '../../util/index.ts';
import { hideLikelySecrets } from '../../util/secrets/index.ts';
import { publicFileName } from '../snapshot/public-names.ts';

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
