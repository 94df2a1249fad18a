// The policy's schema, and matching against its lists.

export {
  matchesAny,
  matchesCommand,
  matchesDeniedCommand,
  matchesDeniedPath,
  matchesDestination,
  matchesPath,
  matchesWildcard,
  toolPolicyFor,
} from './match.ts';
export {
  blockedTiers,
  EFFECT_OF_TIER,
  highestTier,
  RISK_TIERS,
  type RiskTier,
  TIER_OF_EFFECT,
} from './risk-tiers.ts';
export {
  type ArgumentLimits,
  createPolicySchema,
  type GuardPolicy,
  MODES,
  type Mode,
  POLICY_ROLES,
  type PolicyException,
  type ToolPolicy,
} from './schema.ts';
