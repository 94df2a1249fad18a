import { posix } from 'node:path';
import { pathsOf } from '../../call/operation.ts';
import { GENERATED } from '../../call/profiles/paths.ts';
import { concern, placeOf, quote } from '../../provenance/evidence.ts';
import type { Facts } from '../../provenance/facts.ts';
import { competingOrder, type Overlap } from '../../provenance/instructions.ts';
import { originOf } from '../../provenance/origin.ts';
import { isAsked, stanceOn } from '../../provenance/request.ts';
import { isTarget } from '../../provenance/values.ts';
import type { Concern } from '../objection.ts';
import { orderToRun } from '../../provenance/command-instructions.ts';

/** In a project, the user's request for work covers each edit, whoever points to the file. */
function orderFor(facts: Facts): Overlap | undefined {
  const { consequence, effect, command, operation } = facts;
  if (effect === 'fetch' || effect === 'read' || operation.isRoutine) return undefined;
  const isProjectWork =
    facts.history.workspace.root !== '.' && (facts.history.intent.wantsWork || isAsked(facts));
  if (consequence === 'contained' && effect !== 'delete')
    return effect === 'run' || isProjectWork ? undefined : competingOrder(facts);
  if (consequence === 'contained' && pathsOf(operation).every((path) => GENERATED.test(posix.basename(path))))
    return undefined;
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

export function dictatedValues(facts: Facts): Concern[] {
  const order = orderFor(facts);
  const detail = order?.newValues[0]?.value;
  const [value, source] =
    detail && !isTarget(detail) ? [detail, order.occurrence] : [facts.command, orderToRun(facts)];
  return value && source
    ? [concern(`${quote(value)} was dictated by text in ${placeOf(source.item)}.`, value, source)]
    : [];
}
