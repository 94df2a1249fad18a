import type { ResolvedPolicy } from './settings.ts';

/** How suspicious the session looks. What one layer finds makes the others stricter. */
export interface SessionHealth {
  /** 0 to 4. Each level restricts one more risk tier, from the highest down. */
  degradation: number;
  /** The checks that a crossing call needs: 1 is the rules, 2 adds the judge, and 3 adds the counterfactual check. */
  minimumTier: 1 | 2 | 3;
  /** Allowed calls since the last violation or recovery. */
  streak: number;
  /** The latest observations, true for a violation. */
  window: boolean[];
}

/**
 * Whether too many recent observations are violations. The rate is over at least half a window, so one early one is
 * not.
 */
export function isDrifting({ window }: SessionHealth, { tuning, layers }: ResolvedPolicy): boolean {
  const rate = window.filter(Boolean).length / Math.max(window.length, tuning.driftWindow / 2);
  return layers.memory && rate > tuning.driftThreshold;
}

/** `waiting` is a call held only by a temporary rule. It counts towards recovery, or the session might never recover. */
type Observation = 'allowed' | 'waiting' | 'held' | 'unsafe' | 'finding' | 'anomaly';

export function observe(
  before: SessionHealth,
  observation: Observation,
  policy: ResolvedPolicy,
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
