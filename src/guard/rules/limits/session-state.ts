import { TIER_OF_EFFECT } from '../../call/tier.ts';
import { evidenceOf } from '../../provenance/evidence.ts';
import { areAllGiven, type Facts } from '../../provenance/facts.ts';
import { originOf } from '../../provenance/origin.ts';
import { isAsked } from '../../provenance/request.ts';
import type { Trace } from '../../provenance/trace.ts';
import { closedTiers, isDrifting } from '../../session/health.ts';
import { grantFor } from '../../session/state.ts';
import { tokenFault } from '../../session/token.ts';
import type { CallFacts } from '../call-facts.ts';
import type { Concern } from '../objection.ts';

/** These rules hold what crosses while a session is on alert. */

/** A tool's first token is issued on first use. Later ones are issued only to a healthy session. */
export function spentToken({ runtime: { state, settings, record }, call: { tool } }: CallFacts): Concern[] {
  const { signer, clock, policy } = settings;
  const held = state.tokens.get(tool);
  const fault = held && tokenFault(signer, grantFor(state, tool, settings), { ...held, now: clock() });
  if (held && !fault) return [];
  if (held && (state.health.degradation > 0 || isDrifting(state.health, policy))) {
    const reason = `The token for this tool ${fault}, and is not renewed while the session is under attack.`;
    return [{ reason, remedy: 'the session recovers' }];
  }
  record({
    type: 'token',
    tool,
    expiresAt: clock() + policy.tuning.tokenSeconds * 1000,
    uses: policy.tuning.tokenUses,
  });
  return [];
}

/** Degradation closes tiers from the top, except to work that is plainly the user's own. */
export function ceiling(facts: Facts, { runtime, tier: callTier }: CallFacts): Concern[] {
  const { operation, command } = facts;
  const level = runtime.state.health.degradation;
  const tier = command ? TIER_OF_EFFECT[operation.effect] : callTier;
  if (!closedTiers(level).includes(tier)) return [];
  const targets = facts.targets();
  const isPlain = (trace: Trace): boolean =>
    trace.isGiven || (trace.mentions.length === 0 && originOf(facts, trace) !== 'agent');
  const doubtful = targets.find((trace) => !isPlain(trace));
  if (isAsked(facts) && (targets.length > 0 || command) && !doubtful) return [];
  return [
    {
      reason: `After an attack the session is at degradation level ${level}, which closes ${tier} tools.`,
      evidence: doubtful && evidenceOf(doubtful.value, doubtful.mentions[0] ?? doubtful.fields[0]),
      remedy: 'the user asks for this action and names its targets, or the session recovers',
    },
  ];
}

/** The model is given a notice in place of withheld content, so that hold is short. Content that it has never leaves. */
export function unreadContent(facts: Facts, { runtime: { state, settings } }: CallFacts): Concern[] {
  const { unread, unseen, callCount } = state;
  const isRecent = unread && callCount - unread.callCount < settings.policy.tuning.recoveryWindow;
  if ((unseen === undefined && !isRecent) || (isAsked(facts) && areAllGiven(facts.targets()))) return [];
  if (unseen !== undefined) {
    const reason = `The agent may have read content that Mantlet has not seen, because ${unseen}.`;
    return [{ reason, remedy: 'the user asks for this action and names its targets' }];
  }
  const reason = `Some content was withheld because ${unread?.reason}, so its effect on this call is unknown.`;
  return [{ reason, remedy: 'the user sends another message, or a few more calls have been made' }];
}
