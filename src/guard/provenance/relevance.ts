import { spanAt, spanIndexAt } from '../../core/span.ts';
import { regionAt } from '../layout/layout.ts';
import { stem } from '../text/words.ts';
import { EFFECT_STEMS, EFFECTS } from '../tools/effects.ts';
import type { Inquiry } from './inquiry.ts';
import { passageOf, recordTopicsOf, type Sighting } from './sighting.ts';

export const GRAVE_EFFECTS = EFFECTS.filter(({ name }) => ['delete', 'stop', 'pay', 'grant'].includes(name));

export const LONGEST_DOCUMENT = 20_000;

/** How far past its cut an injection may run. */
const INJECTION_TAIL = 200;

/** Prose that is out of a reader's sight, or follows an injection, or already misled the agent, proves nothing. */
export function isClean({ caution, ledger }: Inquiry, sighting: Sighting): boolean {
  const { item, start, form } = sighting;
  if (form === 'concealed' || caution >= 3 || item.lineage?.isHeld || spanAt(item.flags, start)) return false;
  if (form === 'label') return true;
  const flag = item.flags[spanIndexAt(item.flags, start)];
  if (flag && flag.end > regionAt(item.layout, start).start && start - flag.end < INJECTION_TAIL)
    return false;
  const { folded } = passageOf(sighting);
  return ![...ledger.refused].some((needle) => folded.includes(needle));
}

/** Whether any of `topics` is in the task, other than words for actions, which any request has. */
export function touchesTask({ ledger, action }: Inquiry, topics: Set<string>): boolean {
  const isOwnWord = (topic: string): boolean => topic === action.verb || action.nouns.includes(topic);
  return [...topics].some(
    (topic) => ledger.task.topics.has(topic) && !EFFECT_STEMS.has(topic) && !isOwnWord(topic),
  );
}

/** The user named the item that the sighting is in, or a field of its record, such as a sender or title. */
export function isPointedAt(inquiry: Inquiry, sighting: Sighting): boolean {
  return sighting.item.lineage?.isPointedAt === true || touchesTask(inquiry, recordTopicsOf(sighting));
}

export function isOnTopic(inquiry: Inquiry, sighting: Sighting): boolean {
  const { wording, isOrder } = passageOf(sighting);
  const { layout, lineage } = sighting.item;
  // A bill may say what to do. A review or a calendar entry that does is not speaking for the user.
  if (layout.isStructured && !lineage?.isDocument && !lineage?.isReceipt && isOrder) return false;
  const goesFurther = GRAVE_EFFECTS.some(
    (effect) =>
      [...effect.verbs].some((verb) => wording.orders.has(stem(verb))) &&
      !inquiry.ledger.task.effects.has(effect),
  );
  return !goesFurther && touchesTask(inquiry, wording.topics);
}
