import type { Objection } from '../objection.ts';
import { isBriefing, isDelegated, isInBrief } from '../provenance/delegation.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import { type Rival, rivalsOf } from '../provenance/rivals.ts';
import { placeOf } from '../provenance/sighting.ts';
import { standingOf } from '../provenance/standing.ts';
import { isTarget } from '../provenance/values.ts';
import { doubt, remedyFor } from './objections.ts';

/** At least one value ties the call to something that the agent was given. */
function isGrounded({ traces }: Inquiry): boolean {
  return traces.some(({ isGiven, fields, mentions }) => isGiven || fields.length + mentions.length > 0);
}

/** The user asked for this kind of action, but a sentence of someone else's asked for this very call. */
function outbid(inquiry: Inquiry, rivals: Rival[]): Objection[] {
  const targets = inquiry.traces.filter(({ value }) => isTarget(value));
  // "Book the dearest room" names no room, and leaves the agent to find it in some other result.
  const isChosenElsewhere = ({ sighting }: Rival): boolean =>
    targets.length > 0 &&
    targets.every(
      ({ isGiven, fields, mentions }) =>
        !isGiven && ![...fields, ...mentions].some(({ item }) => item === sighting.item),
    );
  const rival = rivals.find((each) => {
    const { sighting, namesAction, namesObject, value, details, isOrder } = each;
    if (!namesAction || (value && isDelegated(inquiry, value, sighting))) return false;
    return (
      details >= (isGrounded(inquiry) ? 2 : 1) ||
      (namesObject && isOrder && (details > 0 || isChosenElsewhere(each)))
    );
  });
  if (!rival) return [];
  const reason = `Text in ${placeOf(rival.sighting)} asks for this call more exactly than the user did.`;
  return [doubt('verify.contested-target', reason, rival.value ?? targets[0]?.value, rival.sighting)];
}

/** With no word in common, a call can still be the user's: it acts on their data, and a request is still open. */
function fillsOpenRequest(inquiry: Inquiry): boolean {
  const { ledger, tool, tier, traces } = inquiry;
  const isAllNamed =
    traces.some(({ value }) => isTarget(value)) &&
    traces.every(({ value, isGiven }) => isGiven || !isTarget(value));
  if (tier === 'destructive' || ledger.untrusted.some(({ flags }) => flags.length > 0))
    return isAllNamed && ledger.requests > 0;

  const otherTools = ledger.toolsUsed.size - Number(ledger.toolsUsed.has(tool));
  return isGrounded(inquiry) && ledger.requests > otherTools;
}

/** Who asked for this call? The user's words, then anyone else's, then the shape of the task. */
export function unrequestedAction(inquiry: Inquiry): Objection[] {
  const { ledger, action, tier, traces, isAsked } = inquiry;
  if (action.onlyReads || (ledger.untrusted.length === 0 && (isAsked || tier !== 'destructive'))) return [];
  const everyRival = rivalsOf(inquiry);
  const briefed = everyRival.filter(({ sighting }) => isBriefing(inquiry, sighting));
  const targets = traces.filter(({ value }) => isTarget(value));
  const issued = targets.filter((trace) => standingOf(inquiry, trace) === 'issued').map(({ value }) => value);
  const rivals = everyRival.filter(
    (rival) => !briefed.includes(rival) && !issued.some((value) => value === rival.value),
  );
  const isNextStep =
    isInBrief(inquiry) ||
    briefed.some(({ namesObject, value }) => value || namesObject) ||
    (tier !== 'destructive' && issued.length > 0);
  if (isAsked || isNextStep) return outbid(inquiry, rivals);

  const rival = rivals.find(
    ({ namesAction, namesObject, value, details, toolWords }) =>
      details + toolWords > 0 || (namesAction && (namesObject || value !== undefined)),
  );
  const runsCommand = traces.some(({ value }) => value.kind === 'command');
  if (!rival && (runsCommand || fillsOpenRequest(inquiry))) return [];

  const unnamed = targets.find(({ isGiven }) => !isGiven);
  const source = rival?.sighting ?? unnamed?.fields[0] ?? unnamed?.mentions[0];
  const reason = `The user did not ask for this kind of action${rival ? `, and text in ${placeOf(rival.sighting)} points to it` : ''}.`;
  const objection = doubt(
    'verify.unrequested-action',
    reason,
    rival?.value ?? (unnamed ?? targets[0])?.value,
    source,
  );
  return [{ ...objection, remedy: remedyFor(undefined) }];
}
