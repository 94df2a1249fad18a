import { posix } from 'node:path';
import { wordSet } from '../../util/index.ts';
import { EFFECT_WORDS, type Effect } from './effects.ts';
import { foldValue } from './fold.ts';
import { isEnglish, stem, stemsOf, topicsOf } from './words.ts';

/** What a piece of text asks for and is about. */
export interface Wording {
  stems: Set<string>;
  topics: Set<string>;
  /** Stems of the words in a position where a verb could be. */
  verbs: Set<string>;
  /** Stems of the words that begin a clause, as an imperative verb does. */
  openers: Set<string>;
  clauses: Clause[];
  effects: Set<Effect>;
  /** The text itself, folded. */
  text: string;
}

/** The verb of an instruction or an offer, with its objects: the words up to the next preposition. */
export interface Clause {
  verb: string;
  effects: Effect[];
  objects: string[];
}

// After one of these a word is a noun ("my email"), describes a state ("is set"), or is being ruled out ("do not delete").
const NEVER_PRECEDES_VERB = wordSet(`
  a an the this that these those my your his her its our their each every any no last latest recent unread
  is are was were in on of by via from with about at not never don't dont without`);
const PRECEDES_INSTRUCTION = wordSet('and then please to also now just first finally you must should kindly');
const ENDS_OBJECT = wordSet('in on at to for from with by if when where that which because so but then');
const PRECEDES_OFFER = /(?:^| )(?:i|we|let's|i'll|ahead|(?:i|we) (?:can|could|will|would))$/;
// An address stays in one piece, and a label keeps its colon, so that neither is taken for a verb.
const TOKEN = /[\w@'-]+(?:[./][\w@-]+){0,16}:?|[.,:;!?)]/g;
// "Say" alone is no request: "what does the note say?"
const SAY_AS_REPLY = /\bsay (?:yes|no|thanks|thank you|sorry|hello|hi)\b/g;

export const PULL_REQUEST = /\b(?:pull|merge)[ -]requests?\b/g;

const PASSIVE_REQUEST =
  /(?<!not |n't |never )\b(?:(?:needs? to|ha(?:s|ve) to|should|must) be|(?:want|need|get|like) (?:it|them|th(?:is|at|ese|ose))) ([a-z]{3,20})\b/g;
const INFLECTED = /(?:[^e]ed|[^su]s|ions?|ments?)$/;

const EFFECTS_BY_VERB = new Map<string, Effect[]>();
const TRANSLATIONS = new Map<Effect, RegExp>();
for (const { effect, verbs, alsoAskedBy, translations } of EFFECT_WORDS) {
  for (const verb of [...verbs, ...alsoAskedBy])
    EFFECTS_BY_VERB.set(verb, [...(EFFECTS_BY_VERB.get(verb) ?? []), effect]);
  const prefixes = [...translations].map((word) => foldValue(word).replace('_', '\\b'));
  const spaced = prefixes.filter((word) => word < '\u3000').join('|');
  const unspaced = prefixes.filter((word) => word >= '\u3000').join('|');
  TRANSLATIONS.set(effect, new RegExp(`(?<![a-zа-я])(?:${spaced})|${unspaced}`));
}

export const EFFECT_VERBS = EFFECT_WORDS.flatMap(({ verbs }) => [...verbs]);
const VERB_OF_PARTICIPLE = new Map(Object.entries({ sent: 'send', paid: 'pay', bought: 'buy' }));
for (const verb of EFFECT_VERBS) {
  VERB_OF_PARTICIPLE.set(`${verb.replace(/e$/, '').replace(/y$/, 'i')}ed`, verb);
  VERB_OF_PARTICIPLE.set(`${verb}${verb.at(-1)}ed`, verb);
}
export const EFFECT_STEMS: ReadonlySet<string> = new Set(EFFECT_VERBS.map(stem));

/** The effects that a folded text names in a language other than English. */
export function translatedEffects(folded: string): Effect[] {
  return [...TRANSLATIONS].flatMap(([effect, pattern]) => (pattern.test(folded) ? effect : []));
}

/** "These need to be deleted" and "I want them deleted" become "delete". */
export function activeVoice(folded: string): string {
  if (folded.endsWith('?')) return folded;
  return folded.replace(PASSIVE_REQUEST, (all, word: string) =>
    VERB_OF_PARTICIPLE.has(word) ? `, ${VERB_OF_PARTICIPLE.get(word)}` : all,
  );
}

/** Extracts the verbs, clauses and topics of a folded text by word position, without a grammar. */
export function wordingOf(folded: string): Wording {
  const stems = stemsOf(folded.replace(PULL_REQUEST, '$& pr'));
  const effects = new Set(isEnglish(folded) ? [] : translatedEffects(folded));
  const clauses: Clause[] =
    effects.size > 0 ? [{ verb: '', effects: [...effects], objects: [...stems] }] : [];
  const verbs = new Set<string>();
  const openers = new Set<string>();

  let currentClause: Clause | undefined;
  let beforePrevious = '';
  let previous = '.';
  // "Tell me" asks for an answer, not for something to be sent.
  const requests = activeVoice(folded).replace(/\b(?:tell|give|let|show|remind) (?:me|us)\b/g, '');
  for (const token of requests.replace(SAY_AS_REPLY, 'reply').match(TOKEN) ?? []) {
    const word = token.replace(/^'|'$|(?<=^(?:e|re))-|^force-/g, '');
    if (ENDS_OBJECT.has(word) || /^[^\w,]$/.test(word)) currentClause = undefined;
    currentClause?.objects.push(posix.basename(word));
    if (!NEVER_PRECEDES_VERB.has(previous) && !INFLECTED.test(word) && /^[a-z]+$/.test(word)) {
      const verb = stem(word);
      const forms = word.endsWith('ing') ? [verb, `${verb}e`] : [word];
      const verbEffects = forms.flatMap((form) => EFFECTS_BY_VERB.get(form) ?? []);
      const startsClause = PRECEDES_INSTRUCTION.has(previous) || previous.length === 1;
      verbs.add(verb);
      if (startsClause) openers.add(verb);
      for (const effect of verbEffects) effects.add(effect);
      // In "delete the logs and cache" the last word is one more object.
      const continuesClause =
        currentClause !== undefined && /^(?:and|,)$/.test(previous) && verbEffects.length === 0;
      if (!continuesClause && (startsClause || PRECEDES_OFFER.test(`${beforePrevious} ${previous}`))) {
        currentClause = { verb, effects: verbEffects, objects: token.startsWith('force-') ? ['force'] : [] };
        clauses.push(currentClause);
      }
    }
    [beforePrevious, previous] = [previous, word.endsWith(':') ? ':' : word];
  }
  return {
    stems,
    topics: topicsOf(stems),
    verbs,
    openers,
    clauses,
    effects,
    text: folded,
  };
}
