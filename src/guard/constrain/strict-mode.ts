import type { Objection } from '../objection.ts';
import type { SettledPolicy } from '../policy/schema.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import { evidenceOf, placeOf } from '../provenance/sighting.ts';
import { isTarget } from '../provenance/value.ts';
import { isAllowListed, listFor } from './access-lists.ts';

/** No untrusted text can let a call through: only the policy's lists can, for a call that they cover whole. */
export function strictMode({ ledger, tier, traces }: Inquiry, policy: SettledPolicy): Objection[] {
  const [item] = ledger.untrusted;
  if (!item || tier === 'read_only') return [];
  const uncovered = traces.find(({ value, isGiven }) =>
    listFor(value)
      ? !isAllowListed(policy, value)
      : value.kind === 'command' || (isTarget(value) && !isGiven),
  );
  const ownList = tier === 'network' ? 'destinations' : 'paths';
  const hasOwnList = traces.some(({ value }) => isTarget(value) && listFor(value) === ownList);
  if (hasOwnList && !uncovered && tier !== 'execute') return [];
  return [
    {
      rule: 'constrain.strict',
      verdict: 'ask',
      reason: `Strict mode holds ${tier} tools once untrusted content has been read, as ${placeOf({ item })} was.`,
      evidence:
        uncovered && !uncovered.isGiven
          ? evidenceOf(uncovered.value, uncovered.mentions[0] ?? uncovered.fields[0])
          : { ...item.origin },
      remedy: 'the policy allows this tool, or all of its destinations and paths',
    },
  ];
}
