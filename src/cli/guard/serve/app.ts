import { basename } from 'node:path';
import type { RegistryReader } from '../../../audit/registry/index.ts';
import type { ServerBenchSettings } from '../../../bench/index.ts';
import { settingsOf } from '../../../guard/index.ts';
import type { Monitor } from '../../../monitoring/index.ts';
import { BackgroundRuns, createApp, RunReader, type WorkerPool } from '../../../server/index.ts';
import { openSessionService, type PolicySource, type Retention } from '../../../sessions/index.ts';
import { parseKey } from '../../../signing/index.ts';
import type { Store } from '../../../store/index.ts';
import { downloadOptionsOf, policyForRun } from '../../settings.ts';
import { log } from '../../terminal.ts';
import { logAsMantlet } from '../live-setup.ts';
import type { ServerConfig } from './config.ts';

/** What each process has of its own. Only the main process has workers and a monitor. */
interface ProcessParts {
  store: Store;
  policy: PolicySource;
  registry: RegistryReader | undefined;
  maxStepSize: number | undefined;
  workers?: WorkerPool;
  monitor?: Monitor;
}

async function benchSettingsOf(config: ServerConfig, source: PolicySource): Promise<ServerBenchSettings> {
  const { flags, home, environment, experiment } = config;
  const policy = await policyForRun(settingsOf(source.guard).policy);
  return {
    settings: experiment,
    policy: policy ?? {},
    policyFile: flags.config === undefined ? policy && source.file : basename(flags.config),
    downloads: { ...downloadOptionsOf(environment), home },
  };
}

/** Makes the app, which is the same in the main process and in each worker. */
export async function openApp(config: ServerConfig, { maxStepSize, ...parts }: ProcessParts) {
  const { flags, home, environment, settings, storeKey, evidenceKey } = config;
  const { store, policy, workers } = parts;
  const retention: Retention = { channels: ['api', 'gateway'], days: settings.keepDays };
  const service = await openSessionService(
    { policy, store, key: storeKey, log: logAsMantlet },
    flags.keepAll ? undefined : retention,
    { cleansUp: workers !== undefined },
  );
  const runs = new BackgroundRuns({ store, home, environment, log });
  const app = createApp({
    ...config,
    ...parts,
    settings: { ...settings, maxStepSize },
    service,
    runs,
    reader: new RunReader(store),
    bench: () => benchSettingsOf(config, policy),
    evidenceKey: evidenceKey === undefined ? undefined : parseKey(evidenceKey, 'private', '--evidence-key'),
  });
  return {
    app,
    service,
    /** Whether work goes on that no request waits for. */
    isBusy: (): boolean => runs.running.size > 0 || service.journal.hasPending,
    /** Call it once no more requests come. */
    async finish(): Promise<void> {
      await runs.stopAll();
      await service.journal.flush();
    },
  };
}
