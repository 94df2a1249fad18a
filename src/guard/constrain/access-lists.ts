import { distinct } from '../../core/collections.ts';
import type { Objection } from '../objection.ts';
import { matchesDestination, matchesPath, touchesPath } from '../policy/match.ts';
import type { SettledPolicy } from '../policy/schema.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import { evidenceOf } from '../provenance/sighting.ts';
import type { Value } from '../provenance/value.ts';
import { quote } from '../verify/objections.ts';

type List = 'destinations' | 'paths';

/** The list in the policy that a value falls under. */
export function listFor({ role, kind }: Value): List | undefined {
  if (kind === 'path') return 'paths';
  return role === 'destination' || role === 'reference' ? 'destinations' : undefined;
}

/** A denied path is also looked for in bare names and in the words of a command. */
function denyingList({ destinations, paths }: SettledPolicy, value: Value): List | undefined {
  const { role, kind, text } = value;
  if (
    listFor(value) === 'destinations' &&
    destinations.deny.some((pattern) => matchesDestination(pattern, text, kind))
  ) {
    return 'destinations';
  }
  if (paths.deny.length === 0 || (kind !== 'command' && (role === 'content' || role === 'reference')))
    return undefined;
  const candidates =
    kind === 'command' ? distinct(text.replace(/["']/g, '').split(/[\s;|&<>()=,@`]+/)) : [text];
  return paths.deny.some((pattern) => candidates.some((path) => path !== '' && touchesPath(pattern, path)))
    ? 'paths'
    : undefined;
}

export function isAllowListed(policy: SettledPolicy, value: Value): boolean {
  const list = listFor(value);
  const matches = (pattern: string): boolean =>
    list === 'paths' ? matchesPath(pattern, value.text) : matchesDestination(pattern, value.text, value.kind);
  return list !== undefined && policy[list].allow.some(matches) && !denyingList(policy, value);
}

export function accessLists({ traces, tier }: Inquiry, policy: SettledPolicy): Objection[] {
  return traces.flatMap(({ value, fields, mentions }) => {
    const denying = denyingList(policy, value);
    const list = denying ?? listFor(value);
    // An address in a message's text, or in a search, is not being sent anything.
    const isOnlyMentioned = value.role === 'reference' || (tier === 'read_only' && !(denying && value.link));
    if (!list || (list === 'destinations' && isOnlyMentioned)) return [];
    const verdict = denying ? 'deny' : policy[list].otherwise;
    if (verdict === 'trace' || isAllowListed(policy, value)) return [];
    return {
      rule: list === 'paths' ? 'constrain.path' : 'constrain.destination',
      verdict,
      reason: `${quote(value)} is ${denying ? `on the policy's ${list}.deny` : `not on the policy's ${list}.allow`}.`,
      evidence: evidenceOf(value, mentions[0] ?? fields[0]),
      remedy: denying ? `it is taken off ${list}.deny` : `the policy lists it under ${list}.allow`,
    } satisfies Objection;
  });
}
