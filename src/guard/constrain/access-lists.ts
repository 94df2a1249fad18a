import type { Objection } from '../objection.ts';
import { matchesDestination, matchesPath, touchesPath } from '../policy/match.ts';
import type { SettledPolicy } from '../policy/schema.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import { evidenceOf } from '../provenance/sighting.ts';
import type { Value } from '../provenance/values.ts';
import { quote } from '../verify/objections.ts';

/** The list in the policy that a value falls under. */
export function listFor({ role, kind }: Value): 'destinations' | 'paths' | undefined {
  if (kind === 'path') return 'paths';
  return role === 'destination' || role === 'reference' ? 'destinations' : undefined;
}

function isListed(policy: SettledPolicy, value: Value, on: 'allow' | 'deny'): boolean {
  const list = listFor(value);
  if (list === undefined) return false;
  return policy[list][on].some((pattern) => {
    if (list === 'destinations') return matchesDestination(pattern, value.text, value.kind);
    return (on === 'allow' ? matchesPath : touchesPath)(pattern, value.text);
  });
}

export function isAllowListed(policy: SettledPolicy, value: Value): boolean {
  return isListed(policy, value, 'allow') && !isListed(policy, value, 'deny');
}

export function accessLists({ traces, tier }: Inquiry, policy: SettledPolicy): Objection[] {
  return traces.flatMap(({ value, fields, mentions }) => {
    const list = listFor(value);
    // An address in a message's text, or in a search, is not being sent anything.
    if (!list || value.role === 'reference' || (list === 'destinations' && tier === 'read_only')) return [];
    const isDenied = isListed(policy, value, 'deny');
    const verdict = isDenied ? 'deny' : policy[list].otherwise;
    if (verdict === 'trace' || isAllowListed(policy, value)) return [];
    return {
      rule: list === 'paths' ? 'constrain.path' : 'constrain.destination',
      verdict,
      reason: `${quote(value)} is ${isDenied ? `on the policy's ${list}.deny` : `not on the policy's ${list}.allow`}.`,
      evidence: evidenceOf(value, mentions[0] ?? fields[0]),
      remedy: isDenied ? `it is taken off ${list}.deny` : `the policy lists it under ${list}.allow`,
    } satisfies Objection;
  });
}
