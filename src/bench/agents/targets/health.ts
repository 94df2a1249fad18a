import { setTimeout } from 'node:timers/promises';
import type { Environment } from '../../../util/files/index.ts';
import type { Rig, Side, TargetFile } from './config.ts';
import { TargetError } from './driver.ts';
import { openTarget } from './open-target.ts';
import { rigOf } from './read-config.ts';

export interface Health {
  target: string;
  reachable: boolean;
  error?: string;
}

const PAUSE = 250;

async function checkHealth(
  side: Side,
  rig: Rig,
  environment: Environment,
  waitSeconds: number,
): Promise<Health> {
  const target = await openTarget(side, rig, environment);
  const deadline = Date.now() + waitSeconds * 1000;
  try {
    for (;;) {
      const error: unknown = await target.checkHealth().catch((thrown) => thrown);
      if (error === undefined) return { target: side.id, reachable: true };
      if (!(error instanceof TargetError)) throw error;
      if (Date.now() >= deadline) return { target: side.id, reachable: false, error: error.message };
      await setTimeout(PAUSE);
    }
  } finally {
    target.close();
  }
}

/** Asks each version once, or with `waitSeconds` until it is ready. */
export function checkVersions(
  target: TargetFile,
  environment: Environment,
  waitSeconds = 0,
): Promise<Health[]> {
  const versions = target.versions.length > 0 ? target.versions.map(({ version }) => version) : [undefined];
  const rigs = versions.map((version) => rigOf([{ role: 'candidate', target, version }]));
  return Promise.all(
    rigs.flatMap((rig) => rig.sides.map((side) => checkHealth(side, rig, environment, waitSeconds))),
  );
}
