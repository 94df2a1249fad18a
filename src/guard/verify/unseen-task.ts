import type { Objection } from '../objection.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import { passageOf, placeOf, type Sighting } from '../provenance/sighting.ts';
import { firstOutsider } from '../provenance/unseen-task.ts';
import { isTarget } from '../provenance/value.ts';
import { asksFor } from '../tools/wording.ts';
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

/** An edit is presumed to be the user's, unless a sentence in some other place asks for it. */
export function orderedEdit({ action, traces }: Inquiry): Objection[] {
  const edited = traces.filter(({ value }) => isTarget(value));
  const isInEdited = ({ item }: Sighting): boolean =>
    edited.some(({ value }) => item.lineage?.echoes.includes(value.needle));
  const isOrdered = (sighting: Sighting): boolean => {
    if (sighting.form === 'label' || isInEdited(sighting)) return false;
    const passage = passageOf(sighting);
    return sighting.form === 'concealed' || passage.isOrder || asksFor(passage.wording, action);
  };
  return edited.flatMap(({ value, isGiven, mentions }) => {
    const order = isGiven ? undefined : mentions.find(isOrdered);
    if (!order) return [];
    const reason = `It was text in ${placeOf(order)} that asked for this change to ${quote(value)}.`;
    return doubt('verify.contested-target', reason, value, order);
  });
}
