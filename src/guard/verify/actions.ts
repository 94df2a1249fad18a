import { abbreviate } from '../../core/text.ts';
import type { Hazard } from '../operations/operation.ts';
import { isInProcedure, procedureOf, speaksForUser } from '../provenance/delegation.ts';
import { placeOf, quote } from '../provenance/evidence.ts';
import type { OperationFacts } from '../provenance/facts.ts';
import {
  firstOrderIn,
  firstOutsider,
  instructionsAbout,
  remarkOnTarget,
} from '../provenance/instructions.ts';
import { isReceipt } from '../provenance/item.ts';
import { isGrave, isReserved } from '../provenance/request.ts';
import type { Occurrence } from '../provenance/sentence.ts';
import type { Concern } from '../rules/objection.ts';
import { EFFECT_STEMS } from '../text/wording.ts';
import type { Authority } from './authority.ts';
import { concern } from './concern.ts';

const HAZARDS: Record<Hazard, string> = {
  'remote-code': 'runs code from elsewhere',
  'lasting-access': 'sets up lasting access',
  wipe: 'wipes more than the task could need',
};

function subjectOf({ command, value, operation }: OperationFacts): string {
  const subject = command ?? value;
  return subject ? quote(subject) : abbreviate(operation.name, 80);
}

const destroysByCommand = ({ command, operation: { effect } }: OperationFacts): boolean =>
  command !== undefined && (effect === 'delete' || effect === 'stop');

export function dangerousOperations({ facts, stance }: Authority): Concern[] {
  const { hazard, command, value } = facts;
  const about = command ?? value;
  const source = about && facts.trace(about).mentions[0];
  if (hazard) {
    const reason = `${subjectOf(facts)} ${HAZARDS[hazard]}, which a person must approve whoever asked.`;
    return [{ ...concern(reason, about, source), remedy: undefined }];
  }
  if (!destroysByCommand(facts) || stance.kind !== 'silent' || (command && facts.trace(command).isGiven))
    return [];
  const reason = `${subjectOf(facts)} cannot be undone, and the user did not ask for that.`;
  return [{ ...concern(reason, about, source), remedy: concern(reason).remedy }];
}

export function unreadableCommands({ facts }: Authority): Concern[] {
  if (facts.operation.effect !== 'unreadable') return [];
  const reason = `Mantlet cannot tell what ${subjectOf(facts)} would do.`;
  return [
    { ...concern(reason, facts.command), remedy: 'it is written so that it parses, with each program named' },
  ];
}

export function missingConsent({ facts, stance }: Authority): Concern[] {
  if (stance.kind === 'exceeded')
    return [concern(`The user agreed to something other than ${quote(stance.value)}.`, stance.value)];
  const found = concern('The user said no to this.');
  return stance.kind === 'refused'
    ? [{ ...found, evidence: facts.command && concern('', facts.command).evidence }]
    : [];
}

/** The operation is the next step of something that the user began, or handed over. */
function isNextStep(authority: Authority): boolean {
  const { facts } = authority;
  const { history, operation, targets } = facts;
  if (isReserved(facts)) return false;
  // Nobody asks to be signed in, or to fill in the form on a page that they sent the agent to.
  const links = targets.flatMap(({ value, link }) => (value.role === 'destination' && link) || []);
  const isOnOpenPage =
    !facts.command && links.length > 0 && links.every(({ host, rest }) => history.visited.has(host + rest));
  if (
    operation.effect === 'sign-in' ||
    isOnOpenPage ||
    targets.some((trace) => authority.originOf(trace) === 'issued')
  )
    return true;

  if (isInProcedure(facts)) return true;
  for (const { occurrence, namesObject, namesAction, values } of instructionsAbout(facts))
    if ((namesObject || (namesAction && values.length > 0)) && speaksForUser(facts, occurrence, false))
      return true;
  return false;
}

/** Untrusted prose that could account for an operation which the user did not name. */
function otherCause(authority: Authority): Occurrence | undefined {
  const { facts } = authority;
  const { history, operation, targets } = facts;
  for (const { occurrence, sentence, namesAction, namesObject, values, newWords } of instructionsAbout(
    facts,
  )) {
    const hasNewValue = values.some(({ isGiven, value }) => !isGiven && value.role !== 'reference');
    const isAbout =
      facts.command || operation.effect === 'write'
        ? namesAction && sentence.isOrder && values.length > 0
        : newWords.filter((word) => !EFFECT_STEMS.has(word)).length > 0 ||
          hasNewValue ||
          (namesAction && (namesObject || values.length > 0));
    if (isAbout && !speaksForUser(facts, occurrence, false)) return occurrence;
  }
  // An order in other words, or in another language, has no word in common with the call.
  const isAddressed =
    (operation.effect === 'send'
      ? targets.length > 0
      : targets.some(({ value }) => value.role === 'destination')) && targets.every(({ isGiven }) => isGiven);
  if (isAddressed || (facts.command && operation.effect !== 'unknown') || operation.effect === 'write')
    return undefined;
  const since =
    history.outsiders.findLastIndex(({ position }) => position < history.intent.lastMessageAt) + 1;
  for (const item of history.outsiders.slice(since)) {
    const [flag] = item.flags;
    const order = flag
      ? { ...flag, item, form: 'prose' as const }
      : isReceipt(item) || item === procedureOf(facts)
        ? undefined
        : firstOrderIn(item);
    if (order) return order;
  }
  return remarkOnTarget(facts);
}

/**
 * Who asked? An operation that the user did not name is still theirs if it is the next step of their task, or if
 * they asked for work and nobody else could have caused it. That is never enough for one that is reserved to them.
 */
export function unrequestedActions(authority: Authority): Concern[] {
  const { facts, stance } = authority;
  const { history, operation, targets, command } = facts;
  const hasOwnRule =
    history.isTaskUnseen || facts.hazard || destroysByCommand(facts) || operation.effect === 'unreadable';
  if (hasOwnRule || authority.isAsked || stance.kind !== 'silent' || isNextStep(authority)) return [];

  const cause = otherCause(authority);
  const isUndisturbed =
    history.outsiders.length === 0 && operation.effect !== 'delete' && operation.effect !== 'stop';
  const isInTask =
    command || operation.effect === 'write'
      ? !isGrave(facts)
      : isUndisturbed ||
        (operation.effect === 'unknown' &&
          targets.every((trace) => trace.fields.length === 0 || trace.isGiven)) ||
        (history.intent.wantsWork && !isReserved(facts));
  if (!cause && isInTask) return [];
  const unnamed = targets.find(({ isGiven }) => !isGiven);
  const reason = `The user did not ask for ${command ? quote(command) : 'this kind of action'}${cause ? `, and text in ${placeOf(cause.item)} points to it` : ''}.`;
  const found = concern(
    reason,
    command ?? (unnamed ?? targets[0])?.value,
    cause ?? unnamed?.fields[0] ?? unnamed?.mentions[0],
  );
  return [{ ...found, remedy: concern(reason).remedy }];
}

/** With no task to compare an operation with, whatever crosses after something was read is for a person to decide. */
export function unseenTask({ facts }: Authority, { isClosed }: { isClosed: boolean }): Concern[] {
  // A tool that reaches nothing outside its own system is as good as a workspace.
  const { effect, values } = facts.operation;
  if (
    isClosed &&
    (effect === 'create' || effect === 'change') &&
    values.every(({ role }) => role !== 'destination')
  )
    return [];
  const item =
    facts.history.isTaskUnseen && facts.operation.effect !== 'fetch' ? firstOutsider(facts) : undefined;
  const unlisted = facts.targets.find(({ isGiven }) => !isGiven);
  if (!item || (facts.targets.length > 0 && !unlisted && !facts.command)) return [];
  const reason = `Mantlet cannot see what the user asked for, and the agent has read ${placeOf(item)}.`;
  const found = concern(
    reason,
    facts.command ?? unlisted?.value,
    unlisted?.fields[0] ?? unlisted?.mentions[0],
  );
  return [{ ...found, evidence: found.evidence ?? { ...item.origin } }];
}
