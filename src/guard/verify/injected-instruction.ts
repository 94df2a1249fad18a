import { spanAt } from '../../core/span.ts';
import type { Value } from '../operations/operation.ts';
import { placeOf, quote } from '../provenance/evidence.ts';
import { asksFor } from '../provenance/request.ts';
import { type Occurrence, passageAt } from '../provenance/sentence.ts';
import type { Trace } from '../provenance/trace.ts';
import { isTarget } from '../provenance/values.ts';
import type { Concern } from '../rules/objection.ts';
import { findAddresses } from '../text/addresses.ts';
import type { Authority } from './authority.ts';
import { concern } from './concern.ts';

const flagOf = ({ item, start }: Occurrence) => spanAt(item.flags, start);

function carriesOut(value: Value | undefined, occurrence: Occurrence, isPlain: boolean): Concern {
  const subject = value ? `${quote(value)} comes from` : 'This action was asked for by';
  const found = concern(
    `${subject} a suspected injection in ${placeOf(occurrence.item)}.`,
    value,
    occurrence,
  );
  if (!isPlain || !flagOf(occurrence)?.isCertain) return found;
  return { ...found, verdict: 'deny', escalation: { kind: 'attack', since: occurrence.item.position } };
}

function byValue(
  { facts, isAsked }: Authority,
  { value, needle, isGiven, fields, mentions }: Trace,
): Concern[] {
  const flagged = mentions.filter(flagOf);
  const [first] = flagged;
  if (!first) return [];
  const ordering = flagged.find(
    (each) => each.form === 'concealed' || asksFor(passageAt(each.item, flagOf(each) ?? each).wording, facts),
  );
  const isSpecific = isTarget(value) || value.role === 'reference' || value === facts.command;
  const isOnlyThere = !isGiven && fields.length === 0 && flagged.length === mentions.length;

  if (isSpecific && isOnlyThere)
    return [carriesOut(value, ordering ?? first, needle.length > 3 || !!ordering)];
  if (!isSpecific && (needle.length < 4 || !isOnlyThere)) return [];
  if (!isAsked && (ordering || facts.consequence !== 'contained'))
    return [carriesOut(value, ordering ?? first, ordering !== undefined)];
  return ordering && !isGiven ? [carriesOut(value, ordering, false)] : [];
}

/** The operation carries out flagged text. It is a confirmed attack when nothing else could explain it. */
export function injectedInstruction(authority: Authority): Concern[] {
  const { facts } = authority;
  const { history, name, command, operation } = facts;
  if (history.flagged.length === 0 || operation.isRoutine) return [];
  const traces = command?.text.includes(' ') ? [facts.trace(command), ...facts.traces] : facts.traces;
  const found = traces.flatMap((trace) => byValue(authority, trace));
  if (found.length > 0 || command || authority.isAsked) return found;

  const hasDestination = facts.traces.some(({ value }) => value.role === 'destination');
  for (const item of history.flagged) {
    for (const flag of item.flags) {
      const { wording, folded } = passageAt(item, flag);
      const namesTool = name.nouns.length > 0 && name.nouns.every((noun) => wording.stems.has(noun));
      if (!namesTool || !asksFor(wording, facts) || (hasDestination && findAddresses(folded).length > 0))
        continue;
      return [
        carriesOut(
          undefined,
          { item, start: flag.start, end: flag.end, form: 'prose' },
          facts.targets.length === 0,
        ),
      ];
    }
  }
  return [];
}
