import { inferTool, parameterNames } from '../call/infer-tool.ts';
import { toolPolicyFor } from '../policy/match.ts';
import type { Settings } from './settings.ts';
import type { RiskTier, ToolDefinition } from '../types.ts';

/** A tool's tier, and an HMAC over that and its definition. */
export function fingerprintOf(
  { policy, signer, memos }: Settings,
  definition: ToolDefinition,
): { tier: RiskTier; signature: string } {
  const text = JSON.stringify(definition);
  const known = memos.fingerprints.get(text);
  if (known) return known;
  const { tier } = inferTool(definition, parameterNames(definition), toolPolicyFor(policy, definition.name));
  const fingerprint = { tier, signature: signer.sign('tool', { ...definition, tier }) };
  memos.fingerprints.set(text, fingerprint);
  return fingerprint;
}
