import type { Experiment, ServeSettings } from '../../../config/index.ts';
import type { Thresholds } from '../../../gate/index.ts';
import type { Listening } from '../../../server/index.ts';
import { readKey } from '../../../signing/index.ts';
import { type StoreContext, secretFile, secretFrom, storeKeyOf } from '../../../store/index.ts';
import type { ChainFlags } from '../../audit/chain/setup.ts';
import { readThresholds } from '../../gate/gate-runs.ts';
import { readRunSettings } from '../../settings.ts';
import type { HomeFlag } from '../../with-store.ts';
import { AGENT_JUDGE, type GuardFlags } from '../guard-from-flags.ts';

export interface ServeFlags extends GuardFlags, HomeFlag, ChainFlags {
  public?: boolean;
  publish?: string[];
  upstream?: string;
  thresholds?: string;
  evidenceKey?: string;
  keepAll?: boolean;
  untilStdinCloses?: boolean;
}

export type ServeContext = StoreContext & { settings: ServeSettings };
export type Serving = Listening & { banner: string[]; reload?(): void };

/** All that a server reads when it starts. It is JSON, because a worker gets it from the server, and reads none of it. */
export interface ServerConfig extends Omit<ServeContext, 'store'> {
  flags: ServeFlags;
  storeKey: string;
  token: string | undefined;
  approverSecret: string;
  isAgentJudge: boolean;
  experiment: Experiment;
  thresholds: Thresholds;
  /** In PEM. */
  evidenceKey: string | undefined;
}

export type WorkerConfig = ServerConfig & { hasRegistry: boolean };

/** `--judge agent` is the gateway's to carry out, so the guard gets no judge of its own. */
export function guardFlagsOf(flags: ServeFlags, { upstream }: ServeSettings): ServeFlags {
  return flags.judge === AGENT_JUDGE && upstream !== undefined ? { ...flags, judge: undefined } : flags;
}

export async function readServerConfig(flags: ServeFlags, context: ServeContext): Promise<ServerConfig> {
  const { home, environment, settings } = context;
  const key = flags.evidenceKey === undefined ? undefined : await readKey(flags.evidenceKey, 'private');
  return {
    flags,
    home,
    environment,
    settings,
    token: secretFrom(environment, 'MANTLET_TOKEN', 16),
    approverSecret:
      secretFrom(environment, 'MANTLET_APPROVER_SECRET', 16) ?? secretFile(home, 'approver.secret'),
    storeKey: storeKeyOf(context),
    isAgentJudge: guardFlagsOf(flags, settings).judge !== flags.judge,
    experiment: (await readRunSettings([], { config: flags.config }, environment)).experiment,
    thresholds: await readThresholds(flags.thresholds),
    evidenceKey: key?.export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}
