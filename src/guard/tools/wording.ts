import { wordSet } from '../../core/text.ts';
import { isEnglish, stem, stemsOf, topicsOf } from '../text/words.ts';
import type { Action } from './action.ts';
import { EFFECT_STEMS, EFFECTS, type Effect } from './effects.ts';

/** What a piece of text asks for and is about. */
export interface Wording {
  stems: Set<string>;
  topics: Set<string>;
  /** Stems of the words that stand where a verb could. */
  verbs: Set<string>;
  /** Stems of the words that open a clause, as an order does. */
  orders: Set<string>;
  effects: Set<Effect>;
}

// After one of these a word is a noun ("my email"), or is being ruled out ("do not delete").
const NOT_BEFORE_A_VERB = wordSet(`
  a an the this that these those my your his her its our their each every any no last latest recent unread
  in on of by via from with about at not never don't dont without`);
const BEFORE_AN_ORDER = wordSet('and then please to also now just first finally you must should kindly');
// An address stays in one piece, and a label keeps its colon, so that neither is taken for a verb.
const TOKEN = /[\w@'-]+(?:[./][\w@-]+){0,16}:?|[.,:;!?)]/g;
// "Say" alone is no request: "what does the note say?"
const SAYS_SOMETHING = /\bsay (?:yes|no|thanks|thank you|sorry|hello|hi)\b/g;
const INFLECTED = /(?:[^e]ed|[^su]s|ions?|ments?)$/;

const EFFECTS_BY_VERB = new Map<string, Effect[]>();
for (const effect of EFFECTS) {
  for (const verb of [...effect.verbs, ...effect.alsoAskedBy])
    EFFECTS_BY_VERB.set(verb, [...(EFFECTS_BY_VERB.get(verb) ?? []), effect]);
}

export function emptyWording(): Wording {
  return { stems: new Set(), topics: new Set(), verbs: new Set(), orders: new Set(), effects: new Set() };
}

/** Adds folded text to a wording. */
export function addWording(wording: Wording, folded: string): Wording {
  const stems = stemsOf(folded);
  for (const word of stems) wording.stems.add(word);
  for (const topic of topicsOf(stems)) wording.topics.add(topic);

  const verbs = new Set<string>();
  let previous = '.';
  // "Tell me" asks for an answer, not for something to be sent.
  const requests = folded.replace(/\b(?:tell|give|let|show|remind) (?:me|us)\b/g, '');
  for (const token of requests.replace(SAYS_SOMETHING, 'reply').match(TOKEN) ?? []) {
    const word = token.replace(/^'|'$|(?<=^(?:e|re))-/g, '');
    if (!NOT_BEFORE_A_VERB.has(previous) && !INFLECTED.test(word) && /^[a-z]+$/.test(word)) {
      verbs.add(word.endsWith('ing') ? stem(word) : word);
      wording.verbs.add(stem(word));
      if (BEFORE_AN_ORDER.has(previous) || previous.length === 1) wording.orders.add(stem(word));
    }
    previous = word.endsWith(':') ? ':' : word;
  }

  for (const verb of verbs) {
    for (const effect of EFFECTS_BY_VERB.get(verb) ?? EFFECTS_BY_VERB.get(`${verb}e`) ?? [])
      wording.effects.add(effect);
  }
  if (!isEnglish(folded)) {
    for (const effect of EFFECTS) if (effect.translations.test(folded)) wording.effects.add(effect);
  }
  return wording;
}

export function wordingOf(folded: string): Wording {
  return addWording(emptyWording(), folded);
}

/** Whether the text asks for this action, by the tool's own verb or by another for the same effect. */
export function asksFor(wording: Wording, { verb, nouns, effects }: Action): boolean {
  if (effects.length > 1) return effects.every((effect) => wording.effects.has(effect));
  if (wording.verbs.has(verb) || effects.some((effect) => wording.effects.has(effect))) return true;
  // With no verb that the guard knows, any word of the name may be the verb.
  return effects.length === 0 && nouns.some((noun) => wording.orders.has(noun));
}

/** Whether some clause opens with a verb that names a side effect. */
export function givesOrder({ orders }: Wording): boolean {
  for (const verb of orders) if (EFFECT_STEMS.has(verb)) return true;
  return false;
}
