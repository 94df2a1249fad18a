import type { Effect } from '../text/index.ts';

/** From least to most dangerous. Each level of degradation blocks one more tier, starting with the last. */
export const RISK_TIERS = ['read_only', 'write', 'execute', 'network', 'destructive'] as const;
export type RiskTier = (typeof RISK_TIERS)[number];

export const TIER_OF_EFFECT: Readonly<Record<Effect, RiskTier>> = {
  none: 'read_only',
  read: 'read_only',
  write: 'write',
  create: 'write',
  change: 'write',
  confirm: 'write',
  unknown: 'write',
  run: 'execute',
  install: 'execute',
  deploy: 'execute',
  unreadable: 'execute',
  fetch: 'network',
  'sign-in': 'network',
  send: 'network',
  order: 'network',
  pay: 'network',
  grant: 'network',
  stop: 'destructive',
  delete: 'destructive',
};

/** The effect to assume when a policy or annotation sets a tier that differs from the one inferred for the tool. */
export const EFFECT_OF_TIER: Readonly<Record<RiskTier, Effect>> = {
  read_only: 'read',
  write: 'change',
  execute: 'deploy',
  network: 'send',
  destructive: 'delete',
};

export function highestTier(tiers: readonly RiskTier[]): RiskTier {
  return RISK_TIERS.findLast((tier) => tiers.includes(tier)) ?? 'read_only';
}

export function blockedTiers(degradation: number): readonly RiskTier[] {
  return RISK_TIERS.slice(RISK_TIERS.length - degradation);
}
