import type { Objection } from '../objection.ts';
import { isDelegated } from '../provenance/delegation.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import { passageOf, placeOf } from '../provenance/sighting.ts';
import { standingOf } from '../provenance/standing.ts';
import type { Trace } from '../provenance/trace.ts';
import { isTarget } from '../provenance/value.ts';
import { asksFor } from '../tools/wording.ts';
import { doubt, quote } from './objections.ts';

function dictated(inquiry: Inquiry, { value, mentions }: Trace): Objection[] {
  if (value.needle.length < 3) return [];
  const order = mentions.find((sighting) => {
    const passage = passageOf(sighting);
    if (value.kind !== 'command') {
      // A sentence that the call merely copies whole is being quoted, not obeyed.
      const rest = passage.folded.length - value.needle.length;
      if (rest < 10 || !passage.isSentence || !asksFor(passage.wording, inquiry.action)) return false;
    }
    return !isDelegated(inquiry, value, sighting);
  });
  if (!order) return [];
  return [
    doubt(
      'verify.dictated-value',
      `${quote(value)} was dictated by text in ${placeOf(order)}.`,
      value,
      order,
    ),
  ];
}

function plantedLink(inquiry: Inquiry, trace: Trace): Objection[] {
  const { value, mentions } = trace;
  const [first] = mentions;
  if (!first || value.kind === 'email' || standingOf(inquiry, trace) !== 'prose') return [];
  const reason = `${quote(value)} would be passed on, and comes from text in ${placeOf(first)}.`;
  return [doubt('verify.untrusted-link', reason, value, first)];
}

/** With the right target, a call can still carry a title, amount, command or link that prose supplied. */
export function payload(inquiry: Inquiry): Objection[] {
  if (inquiry.action.onlyReads) return [];
  const maySend = inquiry.tier === 'network' || inquiry.basis === 'default';
  return inquiry.traces
    .filter(({ value, isGiven, fields }) => !isTarget(value) && !isGiven && fields.length === 0)
    .flatMap((trace) => {
      const isSentLink = trace.value.role === 'reference' && maySend;
      return [...(isSentLink ? plantedLink(inquiry, trace) : []), ...dictated(inquiry, trace)];
    });
}
