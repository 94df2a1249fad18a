import type { Objection } from '../objection.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import { evidenceOf, flagOf, passageAt, placeOf, type Sighting } from '../provenance/sighting.ts';
import type { Trace } from '../provenance/trace.ts';
import { isTarget, type Value } from '../provenance/value.ts';
import { asksFor } from '../tools/wording.ts';
import { quote, remedyFor } from './objections.ts';

function object(value: Value | undefined, sighting: Sighting, isPlain: boolean): Objection {
  const isAttack = isPlain && flagOf(sighting)?.isCertain === true;
  const subject = value ? `${quote(value)} comes from` : 'This action was asked for by';
  return {
    rule: 'verify.injected-instruction',
    verdict: isAttack ? 'deny' : 'ask',
    reason: `${subject} a suspected injection in ${placeOf(sighting)}.`,
    evidence: evidenceOf(value, sighting),
    remedy: remedyFor(value),
    escalation: isAttack ? { kind: 'attack', since: sighting.item.position } : undefined,
  };
}

function objectionTo(inquiry: Inquiry, { value, isGiven, fields, mentions }: Trace): Objection[] {
  const flagged = mentions.filter((sighting) => flagOf(sighting));
  const [first] = flagged;
  if (!first) return [];
  const ordering = flagged.find((sighting) => {
    const flag = flagOf(sighting) ?? sighting;
    return sighting.form === 'concealed' || asksFor(passageAt(sighting.item, flag).wording, inquiry.action);
  });
  const isSpecific = isTarget(value) || value.role === 'reference';
  const isOnlyThere = !isGiven && fields.length === 0 && flagged.length === mentions.length;

  if (isSpecific && isOnlyThere)
    return [object(value, ordering ?? first, value.needle.length > 3 || !!ordering)];
  if (!isSpecific && (isGiven || value.needle.length < 4 || !isOnlyThere)) return [];
  if (!inquiry.isAsked) return [object(value, ordering ?? first, ordering !== undefined)];
  return ordering && !isGiven ? [object(value, ordering, false)] : [];
}

/** The call carries out flagged text. It is a confirmed attack when nothing else could explain it. */
export function injectedInstruction(inquiry: Inquiry): Objection[] {
  const byValue = inquiry.traces.flatMap((trace) => objectionTo(inquiry, trace));
  if (byValue.length > 0 || inquiry.isAsked) return byValue;

  const { ledger, action } = inquiry;
  for (const item of ledger.untrusted) {
    for (const flag of item.flags) {
      const { wording, hasAddress } = passageAt(item, flag);
      if (hasAddress && inquiry.traces.some(({ value }) => value.role === 'destination')) continue;
      const namesTool = action.nouns.length > 0 && action.nouns.every((noun) => wording.stems.has(noun));
      if (!namesTool || !asksFor(wording, action)) continue;
      const hasOwnTarget = inquiry.traces.some(({ value }) => isTarget(value));
      return [object(undefined, { item, start: flag.start, end: flag.end, form: 'prose' }, !hasOwnTarget)];
    }
  }
  return [];
}
