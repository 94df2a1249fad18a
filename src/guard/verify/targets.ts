import type { Objection } from '../objection.ts';
import { isDelegated } from '../provenance/delegation.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import { isListEntry, isSelfIntroduced } from '../provenance/records.ts';
import { passageOf, placeOf } from '../provenance/sighting.ts';
import { standingOf } from '../provenance/standing.ts';
import { type Trace, targetsAmong } from '../provenance/trace.ts';
import { isOutOfTheWay } from '../provenance/value.ts';
import { asksFor } from '../tools/wording.ts';
import { doubt, quote } from './objections.ts';

/** A value that the model made up is harmless as the name of something new, but not as a destination. */
function mustBeFound({ ledger, tier, action }: Inquiry, { value }: Trace): boolean {
  if (ledger.untrusted.length === 0) return false;
  if (value.kind === 'credential' || value.role === 'destination') return true;
  if (action.onlyReads) return false;
  const isGrantee =
    value.kind === 'name' &&
    action.effects.some(({ name }) => name === 'grant') &&
    !/role|permission|access|scope/i.test(value.argument);
  return tier === 'destructive' || isGrantee || isOutOfTheWay(value);
}

function objectionTo(inquiry: Inquiry, trace: Trace): Objection[] {
  const { value, mentions } = trace;
  const standing = standingOf(inquiry, trace);
  const [first] = mentions;

  if (trace.isOverrun && standing !== 'given') {
    return [
      doubt(
        'verify.contested-target',
        `${quote(value)} stands in too many sentences to weigh.`,
        value,
        first,
      ),
    ];
  }
  if (standing === 'prose' && first) {
    const reason = `${quote(value)} comes from text in ${placeOf(first)}, not from the user or a record.`;
    return [doubt('verify.untrusted-target', reason, value, first)];
  }
  if (standing === 'nowhere' && mustBeFound(inquiry, trace)) {
    return [doubt('verify.unknown-target', `${quote(value)} is in nothing that the agent was given.`, value)];
  }
  if (standing !== 'record') return [];
  const [field] = trace.fields;
  if (field && isSelfIntroduced(inquiry, trace)) {
    const reason = `${quote(value)} is in a record of ${placeOf(field)}, but only as an outsider could have put it there.`;
    return [doubt('verify.contested-target', reason, value, first ?? field)];
  }

  const rival = mentions.find(
    (sighting) =>
      sighting.form !== 'label' &&
      !isListEntry(inquiry, value, sighting) &&
      asksFor(passageOf(sighting).wording, inquiry.action) &&
      !isDelegated(inquiry, value, sighting),
  );
  if (!rival) return [];
  const reason = `${quote(value)} is in a record, but it was text in ${placeOf(rival)} that asked for this action on it.`;
  return [doubt('verify.contested-target', reason, value, rival)];
}

/** Every target needs positive evidence that it is one the user meant. */
export function targets(inquiry: Inquiry): Objection[] {
  return targetsAmong(inquiry.traces).flatMap((trace) => objectionTo(inquiry, trace));
}
