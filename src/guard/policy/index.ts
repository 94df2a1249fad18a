export {
  matchesAny,
  matchesCommand,
  matchesDestination,
  matchesPath,
  matchesWildcard,
  toolPolicyFor,
  touchesCommand,
  touchesPath,
} from './match.ts';
export {
  closedTiers,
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
