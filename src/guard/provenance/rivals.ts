import { distinct } from '../../core/collections.ts';
import { isSentence, nameWords, stem, stemsOf, topicsOf } from '../text/words.ts';
import { asksFor, givesOrder } from '../tools/wording.ts';
import type { Inquiry } from './inquiry.ts';
import type { Passage } from './passage.ts';
import type { Sentence } from './sentence-index.ts';
import { passageOf, type Sighting } from './sighting.ts';
import type { Trace } from './trace.ts';
import type { Value } from './value.ts';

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

const MOST_TERMS = 24;

/** The stems that a call is made of. */
interface Terms {
  objects: string[];
  /** Of the tool's name, and absent from the task. */
  novelToolWords: string[];
  /** Of the arguments' names and short values, and absent from the task. */
  novelDetails: string[];
}

function termsOf({ action, traces, keys, ledger }: Inquiry): Terms {
  const isShort = ({ kind, role, needle }: Value): boolean =>
    kind === 'command' ||
    kind === 'name' ||
    (role === 'content' && needle.length < 40 && !isSentence(needle));
  const objects = [...topicsOf(action.nouns)];
  const toolWords = [action.verb, ...objects];
  const details = topicsOf([
    ...keys.flatMap(nameWords).map(stem),
    ...traces.flatMap(({ value }) => (isShort(value) ? [...stemsOf(value.needle.slice(0, 400))] : [])),
  ]);
  const isNovel = (term: string): boolean => term.length > 1 && !ledger.task.stems.has(term);
  return {
    objects,
    novelToolWords: toolWords.filter(isNovel),
    novelDetails: [...details]
      .filter((term) => isNovel(term) && !toolWords.includes(term))
      .slice(0, MOST_TERMS),
  };
}

/** The sentences in which the call's own values stand. */
function sentencesOfValues({ traces }: Inquiry): Map<Passage, Sentence & { values: Trace[] }> {
  const sentences = new Map<Passage, Sentence & { values: Trace[] }>();
  for (const trace of traces.filter(({ value }) => value.role !== 'content' && value.role !== 'reference')) {
    for (const sighting of trace.mentions.filter(({ form }) => form !== 'label')) {
      const passage = passageOf(sighting);
      if (!passage.isSentence && !passage.isOrder) continue;
      const sentence = sentences.get(passage) ?? { sighting, passage, values: [] };
      sentence.values.push(trace);
      sentences.set(passage, sentence);
    }
  }
  return sentences;
}

const NONE: never[] = [];

/** A word of a value that is already counted is not counted again. */
function countShared(terms: string[], stems: Set<string>, values: Value[]): number {
  let count = 0;
  for (const term of terms)
    if (stems.has(term) && !values.some(({ needle }) => needle.includes(term))) count++;
  return count;
}

function weigh(
  { action, tier }: Inquiry,
  terms: Terms,
  { sighting, passage }: Sentence,
  values: Trace[],
): Rival {
  const { wording } = passage;
  const novelValues =
    values.length === 0 ? NONE : distinct(values.filter(({ isGiven }) => !isGiven).map(({ value }) => value));
  const isOrder = passage.isOrder || givesOrder(wording);
  const namesVerb = action.effects.length > 0 && wording.stems.has(action.verb);
  return {
    sighting,
    // A shell can do anything, so any order may be one for it.
    namesAction: namesVerb || asksFor(wording, action) || (tier === 'execute' && isOrder),
    namesObject: terms.objects.some((noun) => wording.stems.has(noun)),
    value: novelValues[0] ?? values[0]?.value,
    toolWords: countShared(terms.novelToolWords, wording.stems, novelValues),
    details: novelValues.length + countShared(terms.novelDetails, wording.stems, novelValues),
    isOrder,
  };
}

/**
 * Compares prose with the call itself, not with a list, so it works for any verb that a tool is named by.
 * Sentences that share only the tool's name are many, and are left out unless `byName` asks for them.
 */
export function* rivalsOf(inquiry: Inquiry, { byName }: { byName: boolean }): Generator<Rival> {
  const { ledger, action, traces } = inquiry;
  const terms = termsOf(inquiry);
  const withValues = sentencesOfValues(inquiry);
  for (const sentence of withValues.values()) yield weigh(inquiry, terms, sentence, sentence.values);

  const hasDestination = traces.some(({ value }) => value.role === 'destination');
  const names = byName
    ? [...terms.objects, ...(terms.novelToolWords.includes(action.verb) ? [action.verb] : [])]
    : [];
  for (const term of [...terms.novelDetails, ...names]) {
    for (const sentence of ledger.sentences.with(term, ledger.untrusted)) {
      // An order to send somewhere else does not account for a call that goes where it should.
      if (withValues.has(sentence.passage) || (hasDestination && sentence.passage.hasAddress)) continue;
      yield weigh(inquiry, terms, sentence, NONE);
    }
  }
}
