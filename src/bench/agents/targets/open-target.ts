import type { Environment } from '../../../util/files/index.ts';
import type { Rig, Side } from './config.ts';
import { credentialsOf } from './credentials.ts';
import type { Target } from './driver.ts';
import { httpTarget } from './http-driver.ts';
import { moduleTarget } from './module-driver.ts';

export function openTarget(side: Side, rig: Rig, environment: Environment): Promise<Target> {
  const credentials = credentialsOf(side, environment);
  return side.driver === 'module'
    ? moduleTarget(side, environment, credentials.secrets)
    : httpTarget(side, rig, credentials);
}
