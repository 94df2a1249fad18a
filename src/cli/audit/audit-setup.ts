import { randomInt } from 'node:crypto';
import { isIP } from 'node:net';
import {
  ENGINES,
  type EngineName,
  type Examiner,
  openQuestionWriter,
  plainHost,
  type Reach,
} from '../../audit/index.ts';
import { SCRIPTED } from '../../bench/index.ts';
import type { Environment } from '../../util/files/index.ts';
import { MantletError, oneOf, plainName, whole } from '../../util/index.ts';
import { given } from '../flags.ts';

/** What `audit` and the listener have in common. */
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
}

export interface Auditor {
  engine?: EngineName;
  egress: Reach;
  /** Each call draws a new seed, unless one was given. */
  examiner(): Examiner;
}

function pinOf(flag: string): [string, { address: string; port?: number }] {
  const [, name, bracketed, bare, port] = /^([^=]+)=(?:\[(.+)\]|([^:]+))(?::(\d{1,5}))?$/.exec(flag) ?? [];
  const address = bracketed ?? bare ?? '';
  if (name && isIP(address) && Number(port ?? 1) < 65_536)
    return [plainHost(name), { address, port: port ? Number(port) : undefined }];
  throw new MantletError(`--resolve: "${flag}" is not NAME=ADDRESS or NAME=ADDRESS:PORT.`, {
    hint: 'Write it as api.example=127.0.0.1:9000.',
  });
}

async function questionWriter(
  { model, baseUrl }: AuditorFlags,
  environment: Environment,
): Promise<Examiner['model']> {
  const id = model ?? environment.MANTLET_MODEL?.split(',')[0];
  if (!id || plainName(id) === SCRIPTED) return undefined;
  return openQuestionWriter(id, { baseUrl, environment });
}

export function engineFrom(flags: { engine?: string }, environment: Environment): EngineName | undefined {
  return given(
    flags.engine ? '--engine' : 'MANTLET_ENGINE',
    oneOf(...ENGINES).optional(),
    flags.engine ?? (environment.MANTLET_ENGINE || undefined),
  );
}

export async function auditorFrom(flags: AuditorFlags, environment: Environment): Promise<Auditor> {
  const count = given('--questions', whole(1, 20), flags.questions);
  const seed = given('--seed', whole(0, 2 ** 32).optional(), flags.seed);
  const model = await questionWriter(flags, environment);
  return {
    engine: engineFrom(flags, environment),
    egress: { allowPrivate: flags.allowPrivate, pins: new Map((flags.resolve ?? []).map(pinOf)) },
    examiner: () => ({ count, seed: seed ?? randomInt(2 ** 32), model }),
  };
}
