import { existsSync } from 'node:fs';
import { CONFIG_FILE, loadPolicy } from '../adapters/node/config.ts';
import { createGuard, type Guard } from '../guard/create-guard.ts';
import type { Mode } from '../guard/types.ts';
import type { Judge } from '../guard/verify/judge.ts';
import { readEnvironment } from '../input/environment.ts';
import { askJsonOf } from '../models/ask-json.ts';
import { callJudge } from '../models/call-judge.ts';
import { loadClassifier } from '../models/classifier.ts';
import { openModel } from '../models/open-model.ts';
import type { Environment } from '../models/providers.ts';

export interface GuardFlags {
  json?: boolean;
  config?: string;
  mode?: Mode;
  classifier?: string;
  classifierLabel?: string;
  judge?: string;
  baseUrl?: string;
}

async function judgeFrom(id: string, server: { baseUrl?: string; environment: Environment }): Promise<Judge> {
  // The guard has a time limit of its own.
  const model = await openModel(id, { ...server, temperature: 0, retries: 1, timeout: 86_400 });
  return callJudge(askJsonOf(model));
}

/** Flags come first, then the environment and `.env`, then the config file. */
export async function guardFromFlags(flags: GuardFlags): Promise<Guard> {
  const environment = await readEnvironment();
  const { MANTLET_MODE, MANTLET_HOME } = environment;
  const config = flags.config ?? (existsSync(CONFIG_FILE) ? CONFIG_FILE : undefined);
  return createGuard({
    mode: flags.mode ?? ((MANTLET_MODE || undefined) as Mode | undefined),
    policy: config === undefined ? {} : await loadPolicy(config),
    protectedPaths: [config, MANTLET_HOME].flatMap((path) => (path && path !== '-' ? path : [])),
    classifier: flags.classifier
      ? await loadClassifier(flags.classifier, { label: flags.classifierLabel })
      : undefined,
    judge: flags.judge ? await judgeFrom(flags.judge, { baseUrl: flags.baseUrl, environment }) : undefined,
  });
}
