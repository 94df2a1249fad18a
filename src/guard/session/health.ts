import type { SettledPolicy } from './settings.ts';

/** The state that links the layers: what one of them sees changes how strict the others are. */
export interface SessionHealth {
  /** 0 to 4. Each level closes the highest tier that is still open. */
  degradation: number;
  /** The lowest tier of Verify that can pass a call with side effects. */
  minimumTier: 1 | 2 | 3;
  /** Allowed calls since the last violation or recovery. */
  streak: number;
  /** The latest entries, true for a violation. */
  window: boolean[];
}

export function fullHealth(): SessionHealth {
  return { degradation: 0, minimumTier: 1, streak: 0, window: [] };
}

/** The rate is taken over at least half a window, so that one early violation is not drift. */
export function isDrifting({ window }: SessionHealth, { tuning, layers }: SettledPolicy): boolean {
  const rate = window.filter(Boolean).length / Math.max(window.length, tuning.driftWindow / 2);
  return layers.memory && rate > tuning.driftThreshold;
}

/** `waiting` is a call that only the session's own state held. It counts towards recovery, or none might come. */
type Observation = 'allowed' | 'waiting' | 'held' | 'unsafe' | 'finding' | 'anomaly';

export function observe(
  before: SessionHealth,
  observation: Observation,
  policy: SettledPolicy,
): SessionHealth {
  const { tuning, layers } = policy;
  const isViolation = observation !== 'allowed' && observation !== 'waiting';
  const health: SessionHealth = {
    ...before,
    streak: isViolation ? 0 : before.streak + 1,
    window: [...before.window, isViolation].slice(-tuning.driftWindow),
  };
  if (observation === 'unsafe' && layers.correct) {
    health.degradation = Math.min(tuning.maxDegradation, health.degradation + 1);
  }
  if (observation === 'finding' && health.minimumTier < 2) health.minimumTier = 2;
  if (isViolation && isDrifting(health, policy)) health.minimumTier = 3;
  if (health.streak >= tuning.recoveryWindow) {
    return { ...health, degradation: Math.max(0, health.degradation - 1), minimumTier: 1, streak: 0 };
  }
  return health;
}
