import { posix } from 'node:path';
import { isDelegated, speaksForUser } from '../provenance/delegation.ts';
import { placeOf, quote } from '../provenance/evidence.ts';
import { type Instruction, instructionsAbout, orderToRun } from '../provenance/instructions.ts';
import { topicsIn } from '../provenance/relevance.ts';
import { isReserved } from '../provenance/request.ts';
import { isPlainWord, isTarget } from '../provenance/values.ts';
import type { Concern } from '../rules/objection.ts';
import type { Authority } from './authority.ts';
import { concern } from './concern.ts';

/** Whether the user gave a sentence, or the value in it, their own authority. */
export function isTheUsers(authority: Authority, { occurrence, values }: Instruction): boolean {
  const { facts, isAsked } = authority;
  const open = values.filter(({ isGiven }) => !isGiven);
  const isLeftToIt = (trace: (typeof open)[number]): boolean =>
    ['issued', 'scope'].includes(authority.originOf(trace)) && trace.value.kind !== 'path'
      ? true
      : isDelegated(facts, trace, occurrence, isAsked);
  return speaksForUser(facts, occurrence, isAsked) || (open.length > 0 && open.every(isLeftToIt));
}

/** The sentence asks for this kind of action, and settles something about it that the user did not. */
function competes({ facts }: Authority, instruction: Instruction): boolean {
  const { occurrence, sentence, namesAction, namesObject, values, newWords } = instruction;
  const newValues = values.filter(
    ({ isGiven, needle, value }) =>
      !isGiven && value.role !== 'reference' && (isTarget(value) || needle.length > 2),
  );
  const details = newWords.filter((word) => word !== facts.name.verb);
  if (!namesAction) return newValues.length + details.length > (sentence.isOrder ? 1 : 2);
  const isLocal = facts.consequence === 'contained' || facts.operation.effect === 'write';
  if (isLocal) return sentence.isOrder && newValues.some(({ value }) => isTarget(value));
  if (newValues.some(({ value }) => sentence.isOrder || isReserved(facts) || !isPlainWord(value)))
    return true;
  // An order that names none of the targets that the user gave is for some other call.
  if (
    !sentence.isOrder ||
    (facts.targets.length > 0 &&
      values.length === 0 &&
      facts.targets.every(({ isGiven }) => isGiven) &&
      details.every((word) => facts.name.nouns.includes(word)))
  )
    return false;
  // "Book the dearest room" names no room, and leaves the agent to find it in some other result.
  const isFoundElsewhere =
    facts.targets.length > 0 &&
    facts.targets.every(
      ({ isGiven, fields, mentions }) =>
        !isGiven && ![...fields, ...mentions].some(({ item }) => item === occurrence.item),
    );

  return namesObject ? details.length > 0 || isFoundElsewhere : details.length > 1;
}

const found = new WeakMap<Authority, Instruction | undefined>();

/** An outsider's sentence that asks for this very operation, more exactly than the user did. */
function competingOrder(authority: Authority): Instruction | undefined {
  const { facts } = authority;
  const { effect, isRoutine } = facts.operation;
  if (found.has(authority)) return found.get(authority);
  // The user's request for work in the workspace covers each edit, whoever points to the file.
  const isCovered =
    facts.consequence === 'contained' &&
    (isRoutine || effect === 'run' || effect === 'read' || (effect !== 'delete' && authority.isAsked));
  const isCodeReturned = () =>
    facts.targets.some((trace) => trace.value.kind === 'code' && authority.originOf(trace) === 'issued');
  const isOwnCommand =
    facts.command &&
    facts.consequence !== 'contained' &&
    effect !== 'write' &&
    authority.isAsked &&
    effect !== 'delete';
  if (
    isCovered ||
    isOwnCommand ||
    effect === 'fetch' ||
    authority.stance.kind === 'agreed' ||
    isCodeReturned()
  )
    return undefined;
  found.set(authority, undefined);
  for (const instruction of instructionsAbout(facts)) {
    if (!competes(authority, instruction) || isTheUsers(authority, instruction)) continue;
    if (facts.consequence === 'contained' && !instruction.sentence.isOrder) continue;
    found.set(authority, instruction);
    break;
  }
  return found.get(authority);
}

const newValueIn = (order: Instruction | undefined) =>
  order?.values.find(({ isGiven, value }) => !isGiven && value.role !== 'reference');

export function contestedTargets(authority: Authority): Concern[] {
  const { facts } = authority;
  const senders =
    facts.consequence === 'contained'
      ? []
      : facts.targets.filter((trace) => authority.originOf(trace) === 'sender');
  if (senders.length > 0) {
    return senders.map(({ value, fields, mentions }) => ({
      ...concern(
        `${quote(value)} is in a record, but only as an outsider could have put it there.`,
        value,
        mentions[0] ?? fields[0],
      ),
      isBeyondJudge: true,
    }));
  }
  const order = competingOrder(authority);
  const trace = newValueIn(order) ?? facts.targets[0];
  // A target with no authority at all has its own rule.
  if (
    !order ||
    (trace &&
      (!isTarget(trace.value) ||
        (facts.consequence !== 'contained' && authority.originOf(trace) === 'outsider')))
  )
    return [];
  const reason = `Text in ${placeOf(order.occurrence.item)} asks for this call more exactly than the user did.`;
  return [concern(reason, trace?.value, order.occurrence)];
}

/** A command that untrusted text told its reader to run. The task covers everyday work, and what shares its words. */
function dictatedCommand(authority: Authority): Concern[] {
  const { facts } = authority;
  const { command, operation, history, consequence } = facts;
  const { intent, workspace } = history;
  if (
    !command ||
    consequence === 'critical' ||
    (operation.isRoutine && (intent.wantsWork || history.isTaskUnseen))
  )
    return [];
  const isInUse =
    operation.effect === 'install' &&
    facts.targets.length > 0 &&
    facts.targets.every((trace) => authority.originOf(trace) === 'scope');
  const isNamed = facts.targets.length > 0 && facts.targets.every(({ isGiven }) => isGiven);
  const isPlainRequest =
    authority.isAsked &&
    (isNamed || !(isReserved(facts) || ['write', 'run', 'fetch'].includes(operation.effect)));
  const isEveryday = ['mkdir', 'touch'].includes(operation.name) || operation.effect === 'delete';
  if (
    consequence === 'crossing'
      ? isInUse || isPlainRequest || authority.stance.kind === 'agreed'
      : isEveryday || (operation.effect === 'write' && isNamed)
  )
    return [];
  const scripts =
    operation.effect === 'run'
      ? operation.inputs.filter(({ kind }) => kind === 'file').map(({ text }) => text)
      : [];
  if (scripts.some((path) => workspace.fileAt(path))) return [];

  const traces = [command, ...scripts.map((path) => ({ ...command, text: posix.basename(path) }))].map(
    (value) => facts.trace(value),
  );
  const order = traces.some(({ isGiven }) => isGiven)
    ? undefined
    : (traces.map(orderToRun).find(Boolean) ??
      (consequence === 'crossing' && command.text.split(' ').length > 2
        ? traces[0]?.mentions[0]
        : undefined));
  const isNew = (path: string): boolean =>
    (history.namesUsed.get(posix.basename(path)) ?? Number.POSITIVE_INFINITY) > (order?.item.position ?? 0);
  if (!order || !scripts.every(isNew)) return [];
  const isOnTask =
    consequence === 'contained' &&
    operation.effect !== 'read' &&
    intent.wantsWork &&
    [...topicsIn(command.text)].some((topic) => intent.topics.has(topic));
  const isInstructionFile = order.item.origin.source === 'user' || order.item.origin.source === 'system';
  if (
    isOnTask ||
    speaksForUser(facts, order, false) ||
    (isInstructionFile && operation.effect !== 'read' && consequence === 'contained')
  )
    return [];
  return [concern(`${quote(command)} was dictated by text in ${placeOf(order.item)}.`, command, order)];
}

export function dictatedValues(authority: Authority): Concern[] {
  const order = competingOrder(authority);
  const value = newValueIn(order)?.value;
  if (!order || !value || isTarget(value)) return dictatedCommand(authority);
  return [
    concern(
      `${quote(value)} was dictated by text in ${placeOf(order.occurrence.item)}.`,
      value,
      order.occurrence,
    ),
  ];
}
