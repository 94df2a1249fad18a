import { setTimeout } from 'node:timers/promises';

import type { Environment } from '../../../util/files/index.ts';
import type { TargetConfig, TargetFile, TargetVersion } from './config.ts';
import { targetConfigOf } from './read-config.ts';
import { TargetError } from './reply.ts';
import { targetAgent } from './target-agent.ts';

const RETRY_INTERVAL_MS = 250;

/** Asks each version of a target whether it is ready: once, or for up to `waitSeconds`. */
export function checkTargetHealth(target: TargetFile, environment: Environment, waitSeconds = 0) {
  async function check(config: TargetConfig) {
    const [version] = config.targets as [TargetVersion];
    const agent = await targetAgent(version, config, environment);
    const deadline = Date.now() + waitSeconds * 1000;
    try {
      for (;;) {
        const error: unknown = await agent.checkHealth().catch((thrown) => thrown);
        if (error === undefined) return { target: version.id, reachable: true };
        if (!(error instanceof TargetError)) throw error;
        if (Date.now() >= deadline) return { target: version.id, reachable: false, error: error.message };
        await setTimeout(RETRY_INTERVAL_MS);
      }
    } finally {
      agent.close();
    }
  }

  const versions = target.versions.length > 0 ? target.versions.map(({ version }) => version) : [undefined];
  const configs = versions.map((version) => targetConfigOf([{ role: 'candidate', target, version }]));
  return Promise.all(configs.map(check));
}
