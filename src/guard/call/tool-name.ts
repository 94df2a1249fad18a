import { LRUCache } from 'lru-cache';
import { distinct, wordSet } from '../../util/index.ts';
import { EFFECT_WORDS, type Effect, nameWords, READ_VERBS, stem } from '../text/index.ts';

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

/** These cannot be nouns, so they are the verb even after a word that is not listed. */
const PURE_READ_VERBS = wordSet('get find fetch retrieve lookup describe inspect calculate');

/** A name with no known verb that ends in one of these gives information, as `directory_tree` does. */
const READ_NOUNS = wordSet(`
  info information stats statistics tree reader getter viewer finder analysis forecast overview docs
  documentation screenshot weather news directions matrix`);

/** In `email_search` and `order_get`, the first word is the object, though it could be a verb. */
const NOUN_OR_VERB = wordSet(
  'email mail message order post comment log record schedule book sms transfer commit label tag pull format draft star',
);

/** Service prefixes, which are skipped when looking for a tool's verb. */
const SERVICES = wordSet(
  'git gh github gitlab slack gmail outlook jira notion google drive browser db fs aws stripe crm',
);

/** Objects that make a verb more dangerous: `create_payment` pays, and `add_collaborator` grants access. */
const MONEY_NOUNS = wordSet('money funds payment payments transaction transactions cash refund payout');
const ACCESS_NOUNS = wordSet(`
  collaborator collaborators permission permissions role roles access ownership visibility admin acl ssh`);

/** For these, to cancel and to delete are the same request. */
export const CANCELLED_NOUNS = wordSet(`
  event events meeting meetings appointment booking reservation invitation invite reminder alarm subscription access`);

function effectsOf(word: string): Effect[] {
  const effects = EFFECT_WORDS.filter(({ verbs }) => verbs.has(word)).map(({ effect }) => effect);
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
  const followsNoun = NOUN_OR_VERB.has(words[verbAt - 1] ?? '') || isPlural(words[verbAt - 1]);
  const isClearlyVerb = verbAt === 0 || PURE_READ_VERBS.has(verb);
  // `get_last_update` ends in a noun, but `find_replace` does not.
  if (verbAt < words.length - 1) {
    if (effectsOf(last).length > 0 && !NOUN_OR_VERB.has(last) && verb !== 'get') return false;
    // `swap_list_owner` may begin with a verb that is not listed.
    return isClearlyVerb || followsNoun || isPlural(last) || verb === 'search' || verb === 'read';
  }
  // `reindex_search` and `waive_check` may also begin with a verb that is not listed.
  if (verb === 'list' || verb === 'check') return isClearlyVerb || followsNoun;
  return isClearlyVerb || !/^(?:re|un|de)/.test(words[0] ?? '');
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
