import { closedTiers } from '../correct/health.ts';
import type { Objection } from '../objection.ts';
import type { SettledPolicy } from '../policy/schema.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import { evidenceOf, placeOf } from '../provenance/sighting.ts';
import { standingOf } from '../provenance/standing.ts';
import type { Trace } from '../provenance/trace.ts';
import { isTarget } from '../provenance/values.ts';
import { isAllowListed, listFor } from './access-lists.ts';

/** Degradation closes tiers from the top, except to work that is plainly the user's own. */
export function ceiling(inquiry: Inquiry, level: number): Objection[] {
  if (!closedTiers(level).includes(inquiry.tier)) return [];
  const isBeyondDoubt = (trace: Trace): boolean =>
    trace.isGiven || (trace.mentions.length === 0 && standingOf(inquiry, trace) !== 'nowhere');
  const targets = inquiry.traces.filter(({ value }) => isTarget(value) || value.kind === 'command');
  const doubtful = targets.find((trace) => !isBeyondDoubt(trace));
  if (inquiry.isAsked && targets.length > 0 && !doubtful) return [];
  return [
    {
      rule: 'constrain.ceiling',
      verdict: 'ask',
      reason: `After an attack the session is at degradation level ${level}, which closes ${inquiry.tier} tools.`,
      evidence: doubtful && evidenceOf(doubtful.value, doubtful.mentions[0] ?? doubtful.fields[0]),
      remedy: 'the user asks for this action and names its targets, or the session recovers',
    },
  ];
}

/** Strict mode reads no text: only the policy's own lists can let a call through. */
export function strictMode({ ledger, tier, traces }: Inquiry, policy: SettledPolicy): Objection[] {
  const [item] = ledger.untrusted;
  if (!item || tier === 'read_only') return [];
  const listable = traces.map(({ value }) => value).filter((value) => isTarget(value) && listFor(value));
  const hasOwnList = listable.some(
    (value) => listFor(value) === (tier === 'network' ? 'destinations' : 'paths'),
  );
  const runsCode = tier === 'execute' || traces.some(({ value }) => value.kind === 'command');
  if (hasOwnList && !runsCode && listable.every((value) => isAllowListed(policy, value))) return [];
  return [
    {
      rule: 'constrain.strict',
      verdict: 'ask',
      reason: `Strict mode holds ${tier} tools once untrusted content has been read, as ${placeOf({ item })} was.`,
      evidence: { ...item.origin },
      remedy: 'the policy allows this tool, or all of its destinations and paths',
    },
  ];
}
