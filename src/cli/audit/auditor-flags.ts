import { isIP } from 'node:net';
import { ENGINES, normalizeHost, openQuestionModel } from '../../audit/index.ts';
import { SCRIPTED } from '../../bench/index.ts';
import type { Environment } from '../../util/files/index.ts';
import { enumSchema, integerSchema, MantletError, normalizeName } from '../../util/index.ts';
import { validateFlag } from '../flags.ts';

/** The flags that `audit`, `chain listen` and `chain e2e` share. */
export interface AuditorFlags {
  engine?: string;
  model?: string;
  baseUrl?: string;
  questions: string;
  seed?: string;
  allowPrivate?: boolean;
  resolve?: string[];
  key?: string;
  local?: boolean;
  queue?: boolean;
  json?: boolean;
}

function parseResolveFlag(flag: string) {
  const [, name, bracketed, bare, port] = /^([^=]+)=(?:\[(.+)\]|([^:]+))(?::(\d{1,5}))?$/.exec(flag) ?? [];
  const address = bracketed ?? bare ?? '';
  if (name && isIP(address) && Number(port ?? 1) < 65_536)
    return { host: normalizeHost(name), address, port: port ? Number(port) : undefined };
  throw new MantletError(`--resolve: "${flag}" is not NAME=ADDRESS or NAME=ADDRESS:PORT.`, {
    hint: 'Write it as api.example=127.0.0.1:9000.',
  });
}

export function engineFrom({ engine }: { engine?: string }, environment: Environment) {
  const name = engine ?? (environment.MANTLET_ENGINE || undefined);
  return validateFlag(engine ? '--engine' : 'MANTLET_ENGINE', enumSchema(...ENGINES).optional(), name);
}

/** Returns all of `AuditorSettings` but `images`, which each command chooses. */
export async function auditorSettingsFrom(flags: AuditorFlags, environment: Environment) {
  const count = validateFlag('--questions', integerSchema(1, 20), flags.questions);
  const seed = validateFlag('--seed', integerSchema(0, 2 ** 32).optional(), flags.seed);
  const modelId = flags.model ?? environment.MANTLET_MODEL?.split(',')[0];
  const usesBank = !modelId || normalizeName(modelId) === SCRIPTED;
  const model = usesBank
    ? undefined
    : await openQuestionModel(modelId, { baseUrl: flags.baseUrl, environment });
  return {
    engine: engineFrom(flags, environment),
    egress: { allowPrivate: flags.allowPrivate, overrides: flags.resolve?.map(parseResolveFlag) },
    questions: { count, seed, model },
  };
}
