import { LRUCache } from 'lru-cache';
import { distinct, wordSet } from '../../util/index.ts';
import { EFFECT_WORDS, type Effect, nameWords, READ_VERBS, stem } from '../text/index.ts';
import {
  ACCESS_NOUNS,
  MONEY_NOUNS,
  NOUNS_TOO,
  PURE_READ_VERBS,
  READ_NOUNS,
  SERVICES,
} from './tools/name-words.ts';

/** What the name of a tool, or of a program with its subcommand, says. */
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
  if (!NOUNS_TOO.has(words[first] ?? '')) return first;
  const next = words.findIndex((word, index) => index > first && isVerb(word) && !NOUNS_TOO.has(word));
  // `pull_request_read` ends in its verb, but `email_list_owner` begins with it.
  const isListItself = words[next] === 'list' && next + 1 < words.length && !isPlural(words.at(-1));
  const isLastRead = next === words.length - 1 && READ_VERBS.has(words[next] ?? '') && words[next] !== 'list';
  return (next === first + 1 && !isListItself) || isLastRead ? next : first;
}

function onlyReads(words: string[], at: number): boolean {
  const [verb = '', next = ''] = words.slice(at);
  const last = words.at(-1) ?? '';
  if (at < 0) return READ_NOUNS.has(last);
  if (!READ_VERBS.has(verb) || (verb === 'check' && ['in', 'out', 'off'].includes(next))) return false;
  if (words.some((word, index) => CONJUNCTIONS.has(word) && !READ_VERBS.has(words[index + 1] ?? '')))
    return false;
  // `get_last_update` ends in a noun, but `find_replace` does not.
  if (at < words.length - 1) {
    if (effectsOf(last).length > 0 && !NOUNS_TOO.has(last) && verb !== 'get') return false;
    // `swap_list_owner` may begin with a verb that is not listed.
    const followsNoun = NOUNS_TOO.has(words[at - 1] ?? '') || isPlural(words[at - 1]);
    return (
      at === 0 ||
      PURE_READ_VERBS.has(verb) ||
      followsNoun ||
      isPlural(last) ||
      verb === 'search' ||
      verb === 'read'
    );
  }
  // So may `reindex_search` and `waive_check`.
  if (verb === 'list' || verb === 'check')
    return at === 0 || isPlural(words[at - 1]) || NOUNS_TOO.has(words[at - 1] ?? '');
  return at === 0 || PURE_READ_VERBS.has(verb) || !/^(?:re|un|de)/.test(words[0] ?? '');
}

function withObject(effect: Effect, words: string[]): Effect {
  const isAbout = (nouns: ReadonlySet<string>): boolean => words.some((word) => nouns.has(word));
  if ((effect === 'send' || effect === 'create') && isAbout(MONEY_NOUNS)) return 'pay';
  return ['create', 'change', 'pay'].includes(effect) && isAbout(ACCESS_NOUNS) ? 'grant' : effect;
}

function read(name: string): ToolName {
  const own = nameWords(name.split('__').at(-1) ?? '');
  // A namespace such as `mail.` holds no verb.
  const lastPart = nameWords(name.split(/[./:]|__/).at(-1) ?? '');
  const named = lastPart.length > 0 ? lastPart : own;
  const words = named.length > 1 && SERVICES.has(named[0] ?? '') ? named.slice(1) : named;
  const at = verbIndex(words);
  const reads = onlyReads(words, at);
  const isKnown = at === 0 || (at > 0 && (reads || !NOUNS_TOO.has(words[at] ?? '')));
  // `rooms_release` puts its object first, and a plural is no verb.
  const verb = words[isKnown ? at : Number(words.length > 1 && isPlural(words[0]))] ?? '';
  const effects = words.flatMap((word, index) =>
    (isKnown && index === at) || CONJUNCTIONS.has(words[index - 1] ?? '')
      ? effectsOf(word)
      : effectsOf(word).filter((effect) => effect === 'delete'),
  );
  return {
    effects: reads ? ['read'] : distinct(effects.map((effect) => withObject(effect, words))),
    words: own,
    verb: stem(verb),
    nouns: own.filter((word) => word !== verb && !FILLERS.has(word) && !CONJUNCTIONS.has(word)).map(stem),
  };
}

const known = new LRUCache<string, ToolName>({ max: 2000, memoMethod: read });

export function readToolName(name: string): ToolName {
  return known.memo(name.slice(0, 256));
}
