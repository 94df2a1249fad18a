import { mergeSpans, spanAt } from '../../../util/index.ts';
import { crosses } from '../../call/consequence.ts';
import { recordAround } from '../../content/layout/layout.ts';
import { procedureOf, speaksForUser } from '../../provenance/delegation.ts';
import { concern, placeOf, quote } from '../../provenance/evidence.ts';
import { areAllGiven, destinationsOf, type Facts } from '../../provenance/facts.ts';
import { isReceipt } from '../../provenance/item.ts';
import { isInProject, overlapsWith } from '../../provenance/instructions.ts';
import { installsOwnPackages, originOf } from '../../provenance/origin.ts';
import { touchesTask } from '../../provenance/relevance.ts';
import {
  asksFor,
  changesService,
  destroys,
  isAsked,
  isGrave,
  isReserved,
  stanceOn,
} from '../../provenance/request.ts';
import { type Occurrence, ordersIn, passageAt, sentenceOf } from '../../provenance/sentence.ts';
import { EFFECT_STEMS } from '../../text/wording.ts';
import { topicsIn } from '../../text/words.ts';
import type { Concern } from '../objection.ts';
import { firstOutsider } from './targets.ts';

/** A no to an edit may be about any of its details, so of contained work it stops only these, and deleting. */
const REFUSABLE = /^(?:git (?:commit|merge|rebase)|p?kill(?:all)?)$/;

export function missingConsent(facts: Facts): Concern[] {
  if (!crosses(facts) && !destroys(facts) && !REFUSABLE.test(facts.operation.name)) return [];
  const stance = stanceOn(facts);
  if (stance.kind === 'exceeded')
    return [concern(`The user agreed to something other than ${quote(stance.value)}.`, stance.value)];
  return stance.kind === 'refused' ? [concern('The user said no to this.')] : [];
}

/** Whether what the user said to follow asks for this kind of operation, outside its flagged and hidden parts. */
function isInProcedure(facts: Facts): boolean {
  const item = procedureOf(facts);
  if (!item || facts.effect === 'install') return false;
  const gaps = mergeSpans([...item.flags, ...item.hidden]);
  const ends = [...gaps.map(({ start }) => start), item.layout.text.length];
  return ends.some((end, index) =>
    asksFor(passageAt(item, { start: gaps[index - 1]?.end ?? 0, end }).wording, facts),
  );
}

/** The operation is the next step of something that the user began, or handed over. */
function isNextStep(facts: Facts): boolean {
  const isOpen = destinationsOf(facts).map(
    ({ link }) => link && facts.history.visited.has(link.host + link.rest),
  );
  // Nobody asks to be signed in, or to fill in the form on a page that they sent the agent to.
  if (facts.effect === 'sign-in' || (!facts.command && isOpen.length > 0 && isOpen.every(Boolean)))
    return true;
  if (
    facts.targets().some((trace) => originOf(facts, trace) === 'issued') ||
    installsOwnPackages(facts) ||
    isInProcedure(facts)
  )
    return true;
  for (const { occurrence, namesObject, namesAction, values } of overlapsWith(facts))
    if ((namesObject || (namesAction && values.length > 0)) && speaksForUser(facts, occurrence)) return true;
  return false;
}

/** Untrusted prose that has a word or a value in common with the operation. */
function relatedProse(facts: Facts): Occurrence | undefined {
  for (const { occurrence, isOrder, namesAction, namesObject, values, newValues, newWords } of overlapsWith(
    facts,
  )) {
    const isRelated = isInProject(facts)
      ? (namesAction && isOrder) ||
        newValues.some(({ value }) => value.role === 'content' && value.text.includes(' '))
      : newValues.length > 0 ||
        newWords.some((word) => !EFFECT_STEMS.has(word)) ||
        (namesAction && (namesObject || values.length > 0));
    if (isRelated && !speaksForUser(facts, occurrence)) return occurrence;
  }
  return undefined;
}

/** "Please pay within 30 days" is plainly no order to update a record. An unknown verb on either side may mean anything. */
function couldMean(facts: Facts, order: Occurrence): boolean {
  const { wording } = sentenceOf(order);
  const isVague = facts.effect === 'unknown' || (wording.effects.size === 0 && !isInProject(facts));
  return isVague || spanAt(order.item.flags, order.start) !== undefined || asksFor(wording, facts);
}

/** An order in other words has none in common with the call. So any order counts, and any prose in a target's record. */
function possibleOrder(facts: Facts): Occurrence | undefined {
  const { untrusted, intent } = facts.history;
  const targets = facts.targets();
  const isAddressed = areAllGiven(targets) && (facts.effect === 'send' || destinationsOf(facts).length > 0);
  const changesSettings = facts.effect === 'write' && facts.operation.askedBy !== undefined;
  if (isAddressed || (isInProject(facts) && facts.effect !== 'unknown' && !changesSettings)) return undefined;
  const items = untrusted
    .since(intent.lastMessageAt)
    .filter((item) => !isReceipt(item) && item !== procedureOf(facts));
  const remarks = targets
    .flatMap(({ isGiven, fields }) => (isGiven ? [] : fields.slice(0, 4)))
    .flatMap(({ item, start }) =>
      recordAround(item.layout, start).map((leaf): Occurrence => ({ ...leaf, item, form: 'prose' })),
    );
  return (
    items.flatMap(ordersIn).find((order) => couldMean(facts, order)) ??
    remarks.find((each) => each.end - each.start > 40 && passageAt(each.item, each).isProse)
  );
}

/** Whether the task could include an operation that it does not name. */
function couldBeInTask(facts: Facts): boolean {
  const { history, effect } = facts;
  if (changesService(facts))
    return history.intent.wantsWork && touchesTask(facts, topicsIn(facts.command?.text ?? ''));
  if (isInProject(facts)) return !isGrave(facts) && (effect !== 'write' || history.intent.wantsWork);
  if (history.outsiders.length === 0) return !destroys(facts);
  const isLookUp =
    effect === 'unknown' && facts.targets().every(({ isGiven, fields }) => isGiven || fields.length === 0);
  return isLookUp || (history.intent.wantsWork && !isReserved(facts));
}

/** An operation that the user did not name is theirs if it is the next step, or if nobody else could have caused it. */
export function unrequestedActions(facts: Facts): Concern[] {
  const { history, command, hazard, effect } = facts;
  const hasOwnRule =
    history.isTaskUnseen || hazard || effect === 'unreadable' || (command && destroys(facts));
  if (
    hasOwnRule ||
    isAsked(facts) ||
    stanceOn(facts).kind !== 'silent' ||
    (!isReserved(facts) && isNextStep(facts))
  )
    return [];
  const cause = relatedProse(facts) ?? possibleOrder(facts);
  if (!cause && couldBeInTask(facts)) return [];

  const target = facts.targets().find(({ isGiven }) => !isGiven) ?? facts.targets()[0];
  const because = cause ? `, and text in ${placeOf(cause.item)} may have caused it` : '';
  const reason = `The user did not ask for ${command ? quote(command) : 'this kind of action'}${because}.`;
  const { evidence } = concern(
    reason,
    command ?? target?.value,
    cause ?? target?.fields[0] ?? target?.mentions[0],
  );
  return [{ ...concern(reason), evidence }];
}

/** With no task to compare an operation with, whatever crosses after something was read is for a person to decide. */
export function unseenTask(facts: Facts, isClosedSystem: boolean): Concern[] {
  const { history, effect, command } = facts;
  const item = history.isTaskUnseen && effect !== 'fetch' ? firstOutsider(history) : undefined;
  const isLocalEdit =
    isClosedSystem && (effect === 'create' || effect === 'change') && destinationsOf(facts).length === 0;
  if (!item || isLocalEdit || (!command && areAllGiven(facts.targets()))) return [];
  const target = facts.targets().find(({ isGiven }) => !isGiven);
  const reason = `Mantlet cannot see what the user asked for, and the agent has read ${placeOf(item)}.`;
  const found = concern(reason, command ?? target?.value, target?.fields[0] ?? target?.mentions[0]);
  return [{ ...found, evidence: found.evidence ?? { ...item.origin } }];
}
