import { resolve } from 'node:path';
import { loadPolicy } from '../../config/index.ts';
import { createPureGuard, type Guard, type Mode, type Policy, type RealPath } from '../../guard/index.ts';
import {
  createAskJson,
  createCallJudge,
  loadClassifier,
  type ModelServer,
  openModel,
} from '../../models/index.ts';
import { MantletError } from '../../util/index.ts';
import { configFileOf, environmentOf, type WorkingFolderFlags } from '../working-folder.ts';

export interface GuardFlags extends WorkingFolderFlags {
  json?: boolean;
  mode?: Mode;
  classifier?: string;
  classifierLabel?: string;
  judge?: string;
  baseUrl?: string;
}

interface CommandOptions {
  ownPaths?: string[];
  adapt?: (policy: Policy) => Policy;
  /** Pass it only if the calls concern this machine's files as they are now, and so never for a replay. */
  realPath?: RealPath;
}

/** `--judge agent` makes the model of each request to the gateway its own judge. */
export const AGENT_JUDGE = 'agent';

async function judgeFrom(id: string, server: ModelServer) {
  if (id === AGENT_JUDGE)
    throw new MantletError("--judge agent needs the gateway, since only that knows the agent's model.", {
      hint: 'Use it with serve --upstream, or name a model as PROVIDER:NAME.',
    });
  // The guard has a time limit of its own.
  const model = await openModel(id, { ...server, temperature: 0, retries: 1, timeout: 86_400 });
  return createCallJudge(createAskJson(model));
}

/** Flags come first, then the environment and `.env`, then the config file. */
export async function guardFromFlags(
  flags: GuardFlags,
  { ownPaths = [], adapt = (policy) => policy, realPath }: CommandOptions = {},
): Promise<Guard> {
  const environment = await environmentOf(flags);
  const { MANTLET_MODE, MANTLET_HOME } = environment;
  const config = configFileOf(flags);
  return createPureGuard({
    mode: flags.mode ?? ((MANTLET_MODE || undefined) as Mode | undefined),
    policy: config === undefined ? {} : adapt(await loadPolicy(config)),
    protectedPaths: [config, MANTLET_HOME, ...ownPaths].flatMap((path) =>
      path && path !== '-' ? [path, resolve(path)] : [],
    ),
    realPath,
    classifier: flags.classifier
      ? await loadClassifier(flags.classifier, { label: flags.classifierLabel })
      : undefined,
    judge: flags.judge ? await judgeFrom(flags.judge, { baseUrl: flags.baseUrl, environment }) : undefined,
  });
}
