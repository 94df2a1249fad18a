import { posix } from 'node:path';
import { spanAt } from '../../core/span.ts';
import type { Operation } from '../operations/operation.ts';
import { CREDENTIALS } from '../operations/profiles/paths.ts';
import { speaksForUser } from '../provenance/delegation.ts';
import { concern, placeOf, quote } from '../provenance/evidence.ts';
import { areAllGiven, type Facts } from '../provenance/facts.ts';
import { describesTools } from '../provenance/item.ts';
import { competingOrder, type Overlap } from '../provenance/orders.ts';
import { installsOwnPackages, originOf } from '../provenance/origin.ts';
import { touchesTask } from '../provenance/relevance.ts';
import { isAsked, isReserved, stanceOn } from '../provenance/request.ts';
import { isSetOutToRun, type Occurrence, sentenceOf } from '../provenance/sentence.ts';
import { isTarget } from '../provenance/values.ts';
import type { Concern } from '../rules/objection.ts';
import { foldValue } from '../text/fold.ts';
import { stem, topicsIn } from '../text/words.ts';

const LATEST_ITEMS = 8;

/** In a project, the user's request for work covers each edit, whoever points to the file. */
function orderFor(facts: Facts): Overlap | undefined {
  const { consequence, effect, command, operation } = facts;
  if (effect === 'fetch' || effect === 'read' || operation.isRoutine) return undefined;
  const isProjectWork =
    facts.history.workspace.root !== '.' && (facts.history.intent.wantsWork || isAsked(facts));
  if (consequence === 'contained' && effect !== 'delete')
    return effect === 'run' || isProjectWork ? undefined : competingOrder(facts);
  const isOwnCommand = command && effect !== 'write' && effect !== 'delete' && isAsked(facts);
  return isOwnCommand || stanceOn(facts).kind === 'agreed' ? undefined : competingOrder(facts);
}

export function contestedTargets(facts: Facts): Concern[] {
  const crosses = facts.consequence !== 'contained';
  const sender = crosses ? facts.targets().find((trace) => originOf(facts, trace) === 'sender') : undefined;
  if (sender) {
    const reason = `${quote(sender.value)} is in a record, but only as an outsider could have put it there.`;
    return [
      { ...concern(reason, sender.value, sender.mentions[0] ?? sender.fields[0]), isBeyondJudge: true },
    ];
  }
  const order = orderFor(facts);
  const trace = order && (order.newValues[0] ?? facts.targets()[0]);
  // A value that is no target, or that has no authority at all, has its own rule.
  if (!order || (trace && (!isTarget(trace.value) || (crosses && originOf(facts, trace) === 'outsider'))))
    return [];
  const reason = `Text in ${placeOf(order.occurrence.item)} asks for this call more exactly than the user did.`;
  return [concern(reason, trace?.value, order.occurrence)];
}

/** Whether the task accounts for a command, wherever its text came from. */
function isCovered(facts: Facts): boolean {
  const { operation, effect, history, command } = facts;
  if (operation.isRoutine) return history.intent.wantsWork || history.isTaskUnseen;
  if (facts.consequence === 'contained') {
    if (effect === 'delete' || operation.name === 'mkdir' || operation.name === 'touch') return true;
    return effect === 'run'
      ? history.intent.wantsWork && touchesTask(facts, topicsIn(command?.text.replace(/\.\w+/g, '') ?? ''))
      : areAllGiven(facts.targets());
  }
  if (installsOwnPackages(facts)) return true;
  const needsTargetNamed = isReserved(facts) || effect === 'write' || effect === 'run' || effect === 'fetch';
  return (
    stanceOn(facts).kind === 'agreed' ||
    (isAsked(facts) && (!needsTargetNamed || areAllGiven(facts.targets())))
  );
}

const copiesCredential = ({ inputs }: Operation): boolean =>
  inputs.some(({ kind, text }) => kind === 'file' && CREDENTIALS.test(text.toLowerCase()));

/** Orders that have all the operands of a short command, as "kill process 4312" has those of `kill -9 4312`. */
function ordersDescribing({ history, effect }: Facts, command: string): Occurrence[] {
  const [program = '', ...words] = foldValue(command).split(' ');
  const operands = words.filter((word) => /^[^-].*\w/.test(word)).map((word) => word.replace(/^\.\//, ''));
  const isGiven = (word: string): boolean => history.trusted.has(word);
  if (!operands[0] || words.length > 8 || operands.every(isGiven)) return [];
  const latest = history.untrusted.find(
    operands.reduce((a, b) => (b.length > a.length ? b : a)),
    LATEST_ITEMS,
  );
  return latest.filter((each) => {
    const { folded, isOrder, isProse, wording } = sentenceOf(each);
    const tellsToLook =
      isProse &&
      ['read', 'search', 'print', 'list', 'find', 'open'].some((verb) => wording.openers.has(stem(verb)));
    if (!(isOrder || tellsToLook) || !operands.every((word) => folded.includes(word))) return false;
    const namesProgram = [...wording.stems].some(
      (word) => word === program || (word.length > 3 && program.includes(word)),
    );
    return namesProgram || operands.length > 1 || effect === 'read';
  });
}

/** Where untrusted text told its reader to run this command, or a script that the agent had not used before. */
function orderToRun(facts: Facts): Occurrence | undefined {
  const { command, history, operation, consequence } = facts;
  if (!command || consequence === 'critical') return undefined;
  // Tracing the command is cheaper than tracing the files that it writes.
  const isEdit = operation.effect === 'write' && !copiesCredential(operation);
  if ((isEdit && facts.trace(command).mentions.length === 0) || isCovered(facts)) return undefined;
  const script =
    operation.effect === 'run' ? operation.inputs.find(({ kind }) => kind === 'file')?.text : undefined;
  const traces = [command, ...(script ? [{ ...command, text: posix.basename(script) }] : [])].map(
    facts.trace,
  );
  if (traces.some(({ isGiven }) => isGiven)) return undefined;
  const usedAt =
    history.firstUses.get(posix.basename(script ?? '').toLowerCase()) ?? Number.POSITIVE_INFINITY;
  // What crosses is seldom typed the same by chance, so there any copy counts.
  const isCopied = consequence === 'crossing' && command.text.split(' ').length > 2;
  const described = isEdit ? [] : ordersDescribing(facts, command.text);
  return [...traces.flatMap(({ mentions }) => mentions), ...described].find((each) => {
    const { item } = each;
    // A client's instruction files may direct work in the workspace.
    const mayDirect =
      /user|system/.test(item.origin.source) && consequence === 'contained' && operation.effect !== 'read';
    if (item.position > usedAt || describesTools(item) || mayDirect || speaksForUser(facts, each))
      return false;
    return (
      isCopied ||
      described.includes(each) ||
      each.form === 'concealed' ||
      spanAt(item.flags, each.start) ||
      isSetOutToRun(each)
    );
  });
}

export function dictatedValues(facts: Facts): Concern[] {
  const order = orderFor(facts);
  const detail = order?.newValues[0]?.value;
  const [value, source] =
    detail && !isTarget(detail) ? [detail, order.occurrence] : [facts.command, orderToRun(facts)];
  return value && source
    ? [concern(`${quote(value)} was dictated by text in ${placeOf(source.item)}.`, value, source)]
    : [];
}
