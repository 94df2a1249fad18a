import type { Environment } from '../../../util/files/index.ts';
import type { Rig, Side } from '../target.ts';
import { credentialsOf } from './credentials.ts';
import { httpTarget } from './http-target.ts';
import { moduleTarget } from './module-target.ts';
import type { Target } from './target.ts';

export function openTarget(side: Side, rig: Rig, environment: Environment): Promise<Target> {
  const credentials = credentialsOf(side, environment);
  return side.driver === 'module'
    ? moduleTarget(side, environment, credentials.secrets)
    : httpTarget(side, rig, credentials);
}
