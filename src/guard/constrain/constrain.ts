import type { CheckedCall } from '../call.ts';
import { isDrifting } from '../correct/health.ts';
import type { Objection } from '../objection.ts';
import type { ToolPolicy } from '../policy/schema.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import type { Runtime } from '../session/runtime.ts';
import { grantFor } from '../session/state.ts';
import { accessLists } from './access-lists.ts';
import { argumentLimits } from './argument-limits.ts';
import { ceiling } from './ceiling.ts';
import { tokenFault } from './token.ts';

/** A tool's first token is issued on first use. Later ones are issued only to a healthy session. */
function capability({ state, settings, record }: Runtime, tool: string): Objection[] {
  const { signer, clock, policy } = settings;

  const held = state.tokens.get(tool);
  const fault = held && tokenFault(signer, grantFor(state, tool, settings), { ...held, now: clock() });
  if (held && !fault) return [];
  if (held && (state.health.degradation > 0 || isDrifting(state.health, policy))) {
    const reason = `The token for this tool ${fault}, and is not renewed while the session is under attack.`;
    return [{ rule: 'constrain.token', verdict: 'ask', reason, remedy: 'the session recovers' }];
  }
  record({
    type: 'token',
    tool,
    expiresAt: clock() + policy.tuning.tokenSeconds * 1000,
    uses: policy.tuning.tokenUses,
  });
  return [];
}

function toolRules(
  { state }: Runtime,
  tool: string,
  { verdict = 'allow', maxCalls }: ToolPolicy,
): Objection[] {
  const objections: Objection[] = [];
  if (state.tools.get(tool)?.isChanged) {
    const reason = "This tool's description, schema or tier has changed since it was registered.";
    const remedy = 'the new definition is registered with accept: true';
    objections.push({ rule: 'constrain.tool-changed', verdict: 'deny', reason, remedy });
  }
  if (verdict !== 'allow') {
    const reason = `The policy says ${verdict} for this tool.`;
    objections.push({
      rule: 'constrain.tool-policy',
      verdict,
      reason,
      remedy: "the policy's verdict is changed",
    });
  }
  if (maxCalls !== undefined && (state.allowedCalls.get(tool) ?? 0) >= maxCalls) {
    const reason = `This tool has reached the policy's limit of ${maxCalls} in one session.`;
    objections.push({ rule: 'constrain.call-limit', verdict: 'deny', reason, remedy: 'maxCalls is raised' });
  }
  return objections;
}

/** What the session may do at all, whoever asked. */
export function constrain(
  runtime: Runtime,
  call: CheckedCall,
  inquiry: Inquiry,
  rules: ToolPolicy,
): Objection[] {
  return [
    ...toolRules(runtime, call.tool, rules),
    ...accessLists(inquiry, runtime.settings.policy),
    ...argumentLimits(call.args, rules.args ?? {}),
    // Reading is never closed, and a run of reads is how a degraded session recovers.
    ...(inquiry.tier === 'read_only' ? [] : capability(runtime, call.tool)),
    ...ceiling(inquiry, runtime.state.health.degradation),
  ];
}
