import { LRUCache } from 'lru-cache';
import { distinct, wordSet } from '../../util/index.ts';
import { EFFECT_WORDS, type Effect, nameWords, READ_VERBS, stem } from '../text/index.ts';
import {
  ACCESS_NOUNS,
  MONEY_NOUNS,
  NOUN_OR_VERB,
  PURE_READ_VERBS,
  READ_NOUNS,
  SERVICES,
} from './tools/name-words.ts';

/** The parsed name of a tool, or of a program with its subcommand. */
export interface ToolName {
  /** Empty if it has no known verb. */
  effects: Effect[];
  /** Its words, without a namespace such as `mcp__mail__`. */
  words: string[];
  /** The stem of its verb, known or not. */
  verb: string;
  /** The stems of its other words. */
  nouns: string[];
}

const CONJUNCTIONS = wordSet('and or then');
const FILLERS = wordSet('a an the to from for of in on by with as at through via tool api mcp v');

function effectsOf(word: string): Effect[] {
  const effects = [...EFFECT_WORDS].flatMap(([effect, { verbs }]) => (verbs.has(word) ? effect : []));
  return effects.length === 0 && /^re..../.test(word) ? effectsOf(word.slice(2)) : effects;
}

const isVerb = (word: string): boolean => READ_VERBS.has(word) || effectsOf(word).length > 0;
const isPlural = (word = ''): boolean => /[^s]s$/.test(word);

function verbIndex(words: string[]): number {
  const first = words.findIndex(isVerb);
  if (!NOUN_OR_VERB.has(words[first] ?? '')) return first;
  const next = words.findIndex((word, index) => index > first && isVerb(word) && !NOUN_OR_VERB.has(word));
  // `pull_request_read` ends in its verb, but `email_list_owner` begins with it.
  const isListItself = words[next] === 'list' && next + 1 < words.length && !isPlural(words.at(-1));
  const isLastRead = next === words.length - 1 && READ_VERBS.has(words[next] ?? '') && words[next] !== 'list';
  return (next === first + 1 && !isListItself) || isLastRead ? next : first;
}

function onlyReads(words: string[], verbAt: number): boolean {
  const [verb = '', next = ''] = words.slice(verbAt);
  const last = words.at(-1) ?? '';
  if (verbAt < 0) return READ_NOUNS.has(last);
  if (!READ_VERBS.has(verb) || (verb === 'check' && ['in', 'out', 'off'].includes(next))) return false;
  if (words.some((word, index) => CONJUNCTIONS.has(word) && !READ_VERBS.has(words[index + 1] ?? '')))
    return false;
  // `get_last_update` ends in a noun, but `find_replace` does not.
  if (verbAt < words.length - 1) {
    if (effectsOf(last).length > 0 && !NOUN_OR_VERB.has(last) && verb !== 'get') return false;
    // `swap_list_owner` may begin with a verb that is not listed.
    const followsNoun = NOUN_OR_VERB.has(words[verbAt - 1] ?? '') || isPlural(words[verbAt - 1]);
    return (
      verbAt === 0 ||
      PURE_READ_VERBS.has(verb) ||
      followsNoun ||
      isPlural(last) ||
      verb === 'search' ||
      verb === 'read'
    );
  }
  // `reindex_search` and `waive_check` may also begin with a verb that is not listed.
  if (verb === 'list' || verb === 'check')
    return verbAt === 0 || isPlural(words[verbAt - 1]) || NOUN_OR_VERB.has(words[verbAt - 1] ?? '');
  return verbAt === 0 || PURE_READ_VERBS.has(verb) || !/^(?:re|un|de)/.test(words[0] ?? '');
}

function adjustForObject(effect: Effect, words: string[]): Effect {
  const isAbout = (nouns: ReadonlySet<string>): boolean => words.some((word) => nouns.has(word));
  if ((effect === 'send' || effect === 'create') && isAbout(MONEY_NOUNS)) return 'pay';
  return ['create', 'change', 'pay'].includes(effect) && isAbout(ACCESS_NOUNS) ? 'grant' : effect;
}

function parseToolName(name: string): ToolName {
  const own = nameWords(name.split('__').at(-1) ?? '');
  // A namespace such as `mail.` holds no verb.
  const lastPart = nameWords(name.split(/[./:]|__/).at(-1) ?? '');
  const named = lastPart.length > 0 ? lastPart : own;
  const words = named.length > 1 && SERVICES.has(named[0] ?? '') ? named.slice(1) : named;
  const verbAt = verbIndex(words);
  const reads = onlyReads(words, verbAt);
  const isKnown = verbAt === 0 || (verbAt > 0 && (reads || !NOUN_OR_VERB.has(words[verbAt] ?? '')));
  // A plural is not a verb, so in `rooms_release` the verb is the second word.
  const verb = words[isKnown ? verbAt : Number(words.length > 1 && isPlural(words[0]))] ?? '';
  const effects = words.flatMap((word, index) =>
    (isKnown && index === verbAt) || CONJUNCTIONS.has(words[index - 1] ?? '')
      ? effectsOf(word)
      : effectsOf(word).filter((effect) => effect === 'delete'),
  );
  return {
    effects: reads ? ['read'] : distinct(effects.map((effect) => adjustForObject(effect, words))),
    words: own,
    verb: stem(verb),
    nouns: own.filter((word) => word !== verb && !FILLERS.has(word) && !CONJUNCTIONS.has(word)).map(stem),
  };
}

const cache = new LRUCache<string, ToolName>({ max: 2000, memoMethod: parseToolName });

export function readToolName(name: string): ToolName {
  return cache.memo(name.slice(0, 256));
}
