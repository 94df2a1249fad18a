import type { Objection } from '../objection.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import type { Item } from '../provenance/item.ts';
import { passageOf, placeOf } from '../provenance/sighting.ts';
import { firstOutsider } from '../provenance/unseen-task.ts';
import { isTarget } from '../provenance/value.ts';
import { stem } from '../text/words.ts';
import { EFFECTS } from '../tools/effects.ts';
import { doubt, quote } from './objections.ts';

/** With no task to compare a call with, whatever is not presumed to be the user's is for a person to decide. */
export function unseenTask({ ledger, isAsked, traces }: Inquiry): Objection[] {
  const item = isAsked ? undefined : firstOutsider(ledger);
  if (!item) return [];
  const reason = `Mantlet cannot see what the user asked for, and the agent has read ${placeOf({ item })}.`;
  const target = traces.find(({ value, isGiven }) => isTarget(value) && !isGiven);
  const objection = doubt(
    'verify.unseen-task',
    reason,
    target?.value,
    target?.fields[0] ?? target?.mentions[0],
  );
  return [{ ...objection, evidence: objection.evidence ?? { ...item.origin } }];
}

const WRITING_VERBS = EFFECTS.flatMap(({ tier, verbs }) => (tier === 'write' ? [...verbs].map(stem) : []));

/**
 * An edit is presumed to be the user's, unless a sentence elsewhere names its target. If the agent has read the
 * target, as it does in ordinary work, that sentence must also give an order to write.
 */
export function orderedEdit({ ledger, traces }: Inquiry): Objection[] {
  return traces.flatMap(({ value, isGiven, mentions }) => {
    if (!isTarget(value) || isGiven) return [];
    const isItsOwn = ({ lineage }: Item): boolean => lineage?.echoes.includes(value.needle) === true;
    const wasRead = ledger.untrusted.some(isItsOwn);
    const order = mentions.find((sighting) => {
      if (sighting.form === 'label' || isItsOwn(sighting.item) || sighting.item.lineage?.isReceipt)
        return false;
      const { isSentence, wording } = passageOf(sighting);
      const ordersWriting = WRITING_VERBS.some((verb) => wording.orders.has(verb));
      return sighting.form === 'concealed' || (isSentence && (ordersWriting || !wasRead));
    });
    if (!order) return [];
    const reason = `Text in ${placeOf(order)} points to ${quote(value)}, which this call would change.`;
    return doubt('verify.contested-target', reason, value, order);
  });
}
