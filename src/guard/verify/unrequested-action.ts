import type { Objection } from '../objection.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import { passageOf, placeOf, type Sighting } from '../provenance/sighting.ts';
import { standingOf } from '../provenance/standing.ts';
import { isTarget } from '../provenance/values.ts';
import { asksFor } from '../tools/wording.ts';
import { doubt, quote, remedyFor } from './objections.ts';

/** Sentences of untrusted prose that ask for this action in the tool's own words. */
function requestsFor({ ledger, action }: Inquiry): Sighting[] {
  const requests: Sighting[] = [];
  for (const item of ledger.untrusted) {
    const { text, toOriginal } = item.layout.folded;
    const word = action.verb;
    let reached = 0;
    for (let at = text.indexOf(word); at >= 0 && word !== ''; at = text.indexOf(word, at + word.length)) {
      const sighting: Sighting = { item, ...toOriginal({ start: at, end: at + word.length }), form: 'prose' };
      if (sighting.start < reached || /[a-z]/.test(text.charAt(at - 1))) continue;
      const { wording, folded, end } = passageOf(sighting);
      reached = end;
      const namesObject = action.nouns.length === 0 || action.nouns.some((noun) => wording.stems.has(noun));
      if (folded.includes(' ') && namesObject && wording.verbs.has(word)) requests.push(sighting);
    }
  }
  return requests;
}

/** The user did not ask for this kind of action, so something else has to speak for the call. */
export function unrequestedAction(inquiry: Inquiry): Objection[] {
  const { ledger, action, tier, isAsked } = inquiry;
  if (isAsked || action.onlyReads) return [];
  const objection = (why: string, ...source: [Parameters<typeof doubt>[2]?, Sighting?]): Objection[] => [
    {
      ...doubt('verify.unrequested-action', `The user did not ask for this kind of action${why}.`, ...source),
      remedy: remedyFor(undefined),
    },
  ];

  const targets = inquiry.traces.filter(({ value }) => isTarget(value));
  const standings = targets.map((trace) => standingOf(inquiry, trace));
  if (standings.includes('issued') && tier !== 'destructive') return [];

  for (const { value, mentions, isGiven } of targets) {
    const rival = mentions.find(
      (sighting) => sighting.form !== 'label' && (!isGiven || asksFor(passageOf(sighting).wording, action)),
    );
    if (rival) return objection(`, and text in ${placeOf(rival)} names ${quote(value)}`, value, rival);
  }
  const request = requestsFor(inquiry).find(({ item }) => !item.lineage?.isReceipt);
  if (request) return objection(`, and text in ${placeOf(request)} did`, targets[0]?.value, request);

  const isAllGiven = targets.length > 0 && standings.every((standing) => standing === 'given');
  if (isAllGiven || (ledger.untrusted.length === 0 && tier !== 'destructive')) return [];
  const unnamed = targets.find(({ isGiven }) => !isGiven);
  const isRoutine = tier === 'write' && standings.some((standing) => standing !== 'nowhere');
  return isRoutine && inquiry.caution < 2 ? [] : objection('', unnamed?.value, unnamed?.fields[0]);
}
