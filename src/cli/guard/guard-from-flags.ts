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
import { PolicyFile } from '../../sessions/index.ts';
import type { Environment } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';
import { configFileOf, environmentOf, type WorkingFolderFlags } from '../working-folder.ts';
import { logAsMantlet } from './live-setup.ts';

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
  /** In place of the process's own and `.env`. */
  environment?: Environment;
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

/**
 * Returns a function that makes a guard for a policy. Its models are loaded once. Flags come first, then the
 * environment and `.env`, then the policy.
 */
export async function guardFactory(
  flags: GuardFlags,
  { ownPaths = [], adapt = (policy) => policy, realPath, ...options }: CommandOptions = {},
): Promise<(policy: Policy, file: string | undefined) => Guard> {
  const environment = options.environment ?? (await environmentOf(flags));
  const { MANTLET_MODE, MANTLET_HOME } = environment;
  const classifier = flags.classifier
    ? await loadClassifier(flags.classifier, { label: flags.classifierLabel })
    : undefined;
  const judge = flags.judge
    ? await judgeFrom(flags.judge, { baseUrl: flags.baseUrl, environment })
    : undefined;
  return (policy, file) =>
    createPureGuard({
      mode: flags.mode ?? ((MANTLET_MODE || undefined) as Mode | undefined),
      policy: file === undefined ? policy : adapt(policy),
      protectedPaths: [file, MANTLET_HOME, ...ownPaths].flatMap((path) =>
        path && path !== '-' ? [path, resolve(path)] : [],
      ),
      realPath,
      classifier,
      judge,
    });
}

export async function guardFromFlags(flags: GuardFlags): Promise<Guard> {
  const file = configFileOf(flags);
  const policy = file === undefined ? {} : await loadPolicy(file);
  return (await guardFactory(flags))(policy, file);
}

/** For a command that keeps running, and so follows the edits of its policy file. */
export async function policyFromFlags(flags: GuardFlags, options: CommandOptions): Promise<PolicyFile> {
  const createGuard = await guardFactory(flags, options);
  return PolicyFile.open({ findFile: () => configFileOf(flags), createGuard, log: logAsMantlet });
}
