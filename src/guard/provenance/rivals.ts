import { spanAt } from '../../core/span.ts';
import { isOrder } from '../inform/is-order.ts';
import { isSentence, nameWords, stem, stemsOf, topicsOf } from '../text/words.ts';
import { EFFECTS } from '../tools/effects.ts';
import { asksFor } from '../tools/wording.ts';
import type { Inquiry } from './inquiry.ts';
import type { Item } from './item.ts';
import type { Ledger } from './ledger.ts';
import { passageOf, type Sighting } from './sighting.ts';
import type { Value } from './values.ts';

/** A sentence of untrusted prose that accounts for parts of a call. */
export interface Rival {
  sighting: Sighting;
  /** It asks for this kind of action. */
  namesAction: boolean;
  /** It names what the tool acts on, as the tool's name does. */
  namesObject: boolean;
  /** A value of the call that stands in it. */
  value?: Value;
  /** How many words of the tool's name it has that the user's task does not. */
  toolWords: number;
  /** The same for the call's values and the names of its arguments. */
  details: number;
  isOrder: boolean;
}

function sentencesIn(item: Item, term: string): Sighting[] {
  const { text, toOriginal } = item.layout.folded;
  const sentences: Sighting[] = [];
  let reached = 0;
  for (let at = text.indexOf(term); at >= 0; at = text.indexOf(term, at + term.length)) {
    if (/[a-z]/.test(text.charAt(at - 1))) continue;
    const span = toOriginal({ start: at, end: at + term.length });
    const leaf = item.layout.isStructured ? spanAt(item.layout.leaves, span.start) : undefined;
    if (span.start < reached || (leaf && leaf.end - leaf.start < 12)) continue;
    const form = spanAt(item.hidden, span.start) ? 'concealed' : 'prose';
    const { start, end, folded } = passageOf({ item, ...span, form });
    reached = end;
    if (isSentence(folded) || (isOrder(folded) && !leaf)) sentences.push({ item, start, end, form });
  }
  return sentences;
}

/** Each term is looked for in each item once in a session. */
function sentencesWith({ untrusted, sentences }: Ledger, term: string): Sighting[] {
  const index = sentences.get(term) ?? { items: 0, found: [] };
  for (const item of untrusted.slice(index.items))
    for (const each of sentencesIn(item, term)) index.found.push(each);
  index.items = untrusted.length;
  sentences.set(term, index);
  return index.found;
}

const EFFECT_VERBS = EFFECTS.flatMap(({ verbs }) => [...verbs].map(stem));
const MOST_TERMS = 24;

/** The words of the tool's name, of its arguments' names and of its short values. */
function termsOf({ action, traces, keys }: Inquiry): string[] {
  const short = traces.filter(
    ({ value }) =>
      value.kind === 'command' ||
      value.kind === 'name' ||
      (value.role === 'content' && value.needle.length < 40 && !isSentence(value.needle)),
  );
  const words = topicsOf([
    ...keys.flatMap(nameWords).map(stem),
    ...short.flatMap(({ value }) => [...stemsOf(value.needle.slice(0, 400))]),
  ]);
  return [...new Set([action.verb, ...topicsOf(action.nouns), ...words])]
    .filter((term) => term.length > 1)
    .slice(0, MOST_TERMS);
}

/** Compares words with the call itself, not with a list, so it works for any verb that a tool is named by. */
export function rivalsOf(inquiry: Inquiry): Rival[] {
  const { ledger, action, tier, traces } = inquiry;
  const objects = topicsOf(action.nouns);
  const terms = termsOf(inquiry);
  const novelTerms = terms.filter((term) => !ledger.task.stems.has(term));
  const candidates = new Map<object, { sighting: Sighting; values: typeof traces }>();
  const candidateFor = (sighting: Sighting) => {
    const passage = passageOf(sighting);
    const candidate = candidates.get(passage) ?? { sighting, values: [] };
    candidates.set(passage, candidate);
    return candidate;
  };
  for (const trace of traces) {
    if (trace.value.role === 'content' || trace.value.role === 'reference') continue;
    for (const sighting of trace.mentions) {
      const { folded } = passageOf(sighting);
      if (sighting.form !== 'label' && (isSentence(folded) || isOrder(folded)))
        candidateFor(sighting).values.push(trace);
    }
  }
  for (const term of terms) for (const sighting of sentencesWith(ledger, term)) candidateFor(sighting);

  const destinations = traces.filter(({ value }) => value.role === 'destination');
  return [...candidates.values()].flatMap(({ sighting, values }) => {
    const { wording, folded, hasAddress } = passageOf(sighting);
    // An order to send somewhere else does not account for a call that goes where it should.
    if (hasAddress && values.length === 0 && destinations.length > 0) return [];
    const novelValues = [...new Set(values.filter(({ isGiven }) => !isGiven).map(({ value }) => value))];
    const shared = novelTerms.filter(
      (term) => wording.stems.has(term) && !novelValues.some(({ needle }) => needle.includes(term)),
    );
    const toolWords = shared.filter((term) => term === action.verb || objects.has(term)).length;
    const isAnOrder = isOrder(folded) || EFFECT_VERBS.some((verb) => wording.orders.has(verb));
    // A shell can do anything, so any order may be one for it.
    const namesAction =
      asksFor(wording, action) ||
      (action.effects.length > 0 && wording.stems.has(action.verb)) ||
      (tier === 'execute' && isAnOrder);
    return {
      sighting,
      namesAction,
      namesObject: [...objects].some((noun) => wording.stems.has(noun)),
      value: novelValues[0] ?? values[0]?.value,
      toolWords,
      details: novelValues.length + shared.length - toolWords,
      isOrder: isAnOrder,
    };
  });
}
