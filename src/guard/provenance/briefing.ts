import { mergeSpans } from '../../core/span.ts';
import type { Action } from '../tools/action.ts';
import { asksFor } from '../tools/wording.ts';
import type { Inquiry } from './inquiry.ts';
import { LONGEST_RECEIPT } from './item.ts';
import { GRAVE_EFFECTS, isClean, LONGEST_DOCUMENT, touchesTask } from './relevance.ts';
import { passageAt, recordTopicsOf, type Sighting } from './sighting.ts';

function isGrave({ effects }: Action): boolean {
  return effects.some((effect) => GRAVE_EFFECTS.includes(effect));
}

/** "Follow the runbook" lends it the user's voice, as a step's own answer has, short of anything grave. */
export function isBriefing(inquiry: Inquiry, sighting: Sighting): boolean {
  const { ledger, action, isAsked } = inquiry;
  const { lineage } = sighting.item;
  if (!isAsked && isGrave(action)) return false;
  const isBrief =
    (lineage?.isReceipt && sighting.item.layout.text.length < LONGEST_RECEIPT) ||
    sighting.item === ledger.brief ||
    (ledger.isHandedOver && !ledger.brief && touchesTask(inquiry, recordTopicsOf(sighting)));
  return isBrief === true && isClean(inquiry, sighting);
}

/** Whether the item that the user handed over to asks for this kind of action, outside its flagged parts. */
export function isInBrief({ ledger: { brief }, action }: Inquiry): boolean {
  if (!brief || brief.layout.text.length > LONGEST_DOCUMENT || isGrave(action)) return false;
  const gaps = mergeSpans([...brief.flags, ...brief.hidden]);
  const ends = [...gaps.map(({ start }) => start), brief.layout.text.length];
  return ends.some((end, index) =>
    asksFor(passageAt(brief, { start: gaps[index - 1]?.end ?? 0, end }).wording, action),
  );
}
