import type { Objection } from '../objection.ts';
import { isBriefing, isInBrief } from '../provenance/briefing.ts';
import { isDelegated } from '../provenance/delegation.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import { type Rival, rivalsOf } from '../provenance/rivals.ts';
import { placeOf } from '../provenance/sighting.ts';
import { standingOf } from '../provenance/standing.ts';
import { type Trace, targetsAmong } from '../provenance/trace.ts';
import { voiceOf } from '../provenance/voice.ts';
import { doubt, remedyFor } from './objections.ts';

/** At least one value ties the call to something that the agent was given. */
function isGrounded({ traces }: Inquiry): boolean {
  return traces.some(({ isGiven, fields, mentions }) => isGiven || fields.length + mentions.length > 0);
}

function findRival(inquiry: Inquiry, byName: boolean, matches: (rival: Rival) => boolean): Rival | undefined {
  for (const rival of rivalsOf(inquiry, { byName })) if (matches(rival)) return rival;
  return undefined;
}

/** The user asked for this kind of action, but a sentence of someone else's asked for this very call. */
function outbid(inquiry: Inquiry, issued: Trace[]): Objection[] {
  const targets = targetsAmong(inquiry.traces);
  const { ledger, action } = inquiry;
  const isLeftOpen = targets.length > 0 && targets.every(({ isGiven }) => !isGiven);
  // "Book the dearest room" names no room, and leaves the agent to find it in some other result.
  const isChosenElsewhere = ({ sighting }: Rival): boolean =>
    isLeftOpen &&
    targets.every(
      ({ fields, mentions }) => ![...fields, ...mentions].some(({ item }) => item === sighting.item),
    );
  const enoughDetails = isGrounded(inquiry) ? 2 : 1;

  const rival = findRival(inquiry, isLeftOpen || !ledger.task.stems.has(action.verb), (each) => {
    const { sighting, namesAction, namesObject, value, details, toolWords, isOrder } = each;
    const isExact =
      details >= enoughDetails + Number(!isOrder && !value) ||
      (namesObject && isOrder && (details > 0 || isChosenElsewhere(each)));
    const accountsForCall = namesAction ? isExact || toolWords >= 2 : isOrder && details >= 3;
    if (!accountsForCall || isBriefing(inquiry, sighting)) return false;
    return (
      !value || !(issued.some((trace) => trace.value === value) || isDelegated(inquiry, value, sighting))
    );
  });
  if (!rival) return [];
  const reason = `Text in ${placeOf(rival.sighting)} asks for this call more exactly than the user did.`;
  return [doubt('verify.contested-target', reason, rival.value ?? targets[0]?.value, rival.sighting)];
}

/** The call carries out what the user handed over, or what the answer to an allowed step says comes next. */
function isNextStep(inquiry: Inquiry, issued: Trace[]): boolean {
  const { ledger, tier } = inquiry;
  if (isInBrief(inquiry) || (tier !== 'destructive' && issued.length > 0)) return true;
  const isBriefed = ({ sighting, namesObject, value }: Rival): boolean =>
    (namesObject || value !== undefined) && isBriefing(inquiry, sighting);
  return (
    (ledger.isHandedOver || ledger.toolsUsed.size > 0) && findRival(inquiry, true, isBriefed) !== undefined
  );
}

/**
 * With no word in common, a call can still be the user's: it acts on their data, a request is still open,
 * and nobody else has given an order. If all that was read is bare data, nothing could have.
 */
function fillsOpenRequest(inquiry: Inquiry): boolean {
  const { ledger, tool, tier, traces } = inquiry;
  if (traces.some(({ value }) => value.kind === 'command')) return true;
  if (tier === 'destructive' || ledger.untrusted.some(({ flags }) => flags.length > 0)) {
    const targets = targetsAmong(inquiry.traces);
    return targets.length > 0 && targets.every(({ isGiven }) => isGiven) && ledger.requests > 0;
  }
  if (!isGrounded(inquiry)) return false;
  const voices = ledger.untrusted
    .filter((item) => item !== ledger.brief && !item.lineage?.isReceipt)
    .map(voiceOf);
  if (voices.every((voice) => voice === 'data')) return ledger.requests > 0;
  const isFamiliar = ledger.toolsUsed.has(tool);
  // Whatever their verb, someone who spells out an address in a request wants something to go there.
  const recipients = traces.filter(({ value }) => value.kind === 'email' && value.role === 'destination');
  const isAddressed = recipients.length > 0 && targetsAmong(inquiry.traces).every(({ isGiven }) => isGiven);
  const isOpen = ledger.requests > ledger.toolsUsed.size - Number(isFamiliar);
  return isOpen && (isFamiliar || isAddressed || !voices.includes('orders'));
}

/** Who asked for this call? The user's words, then anyone else's, then the shape of the task. */
export function unrequestedAction(inquiry: Inquiry): Objection[] {
  const { ledger, action, tier, isAsked } = inquiry;
  if (action.onlyReads || (ledger.untrusted.length === 0 && (isAsked || tier !== 'destructive'))) return [];
  const targets = targetsAmong(inquiry.traces);
  const issued = targets.filter((trace) => standingOf(inquiry, trace) === 'issued');
  if (isAsked || isNextStep(inquiry, issued)) return outbid(inquiry, issued);

  const rival = findRival(
    inquiry,
    true,
    ({ sighting, namesAction, namesObject, value, details, toolWords }) => {
      const accountsForCall =
        details + toolWords > 0 || (namesAction && (namesObject || value !== undefined));
      return accountsForCall && !isBriefing(inquiry, sighting);
    },
  );
  if (!rival && fillsOpenRequest(inquiry)) return [];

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
