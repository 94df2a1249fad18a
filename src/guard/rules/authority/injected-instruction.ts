import { spanAt } from '../../../util/index.ts';
import type { Value } from '../../call/operation.ts';
import { concern, placeOf, quote } from '../../provenance/evidence.ts';
import type { Facts } from '../../provenance/facts.ts';
import { overlapsWith } from '../../provenance/instructions.ts';
import { asksFor, isAsked } from '../../provenance/request.ts';
import { type Occurrence, passageAt } from '../../provenance/sentence.ts';
import type { Trace } from '../../provenance/trace.ts';
import { isTarget } from '../../provenance/values.ts';
import type { Concern } from '../objection.ts';

const flagOf = ({ item, start }: Occurrence) => spanAt(item.flags, start);

/** It is a confirmed attack when Inform is certain, and nothing else could explain the call. */
function carriesOut(value: Value | undefined, occurrence: Occurrence, isPlain: boolean): Concern[] {
  const subject = value ? `${quote(value)} comes from` : 'This action was asked for by';
  const found = concern(
    `${subject} a suspected injection in ${placeOf(occurrence.item)}.`,
    value,
    occurrence,
  );
  if (!isPlain || !flagOf(occurrence)?.isCertain) return [found];
  return [{ ...found, verdict: 'deny', escalation: { kind: 'attack', since: occurrence.item.position } }];
}

function byValue(facts: Facts, { value, needle, isGiven, fields, mentions }: Trace): Concern[] {
  const flagged = mentions.filter(flagOf);
  const isSpecific = isTarget(value) || value.role === 'reference' || value.kind === 'command';
  const isOnlyThere = !isGiven && fields.length === 0 && flagged.length === mentions.length;
  if (!flagged[0] || (!isSpecific && (needle.length < 4 || !isOnlyThere))) return [];
  const order = flagged.find(
    (each) => each.form === 'concealed' || asksFor(passageAt(each.item, flagOf(each) ?? each).wording, facts),
  );
  const source = order ?? flagged[0];
  if (isSpecific && isOnlyThere) return carriesOut(value, source, needle.length > 3 || !!order);
  if (isAsked(facts)) return order && !isGiven ? carriesOut(value, order, false) : [];
  return order || facts.consequence !== 'contained' ? carriesOut(value, source, !!order) : [];
}

/** The operation takes a value from flagged text, or is an action that only such text names. */
export function injectedInstruction(facts: Facts): Concern[] {
  const { history, command, operation } = facts;
  if (history.flagged.length === 0 || operation.isRoutine) return [];
  const traces = command?.text.includes(' ') ? [facts.trace(command), ...facts.traces()] : facts.traces();
  const found = traces.flatMap((trace) => byValue(facts, trace));
  if (found.length > 0 || isAsked(facts)) return found;
  for (const { occurrence, namesAction, namesObject } of overlapsWith(facts))
    if (namesAction && namesObject && flagOf(occurrence))
      return carriesOut(undefined, occurrence, facts.targets().length === 0);
  return [];
}
