import { distinct } from '../../core/collections.ts';
import { wordSet } from '../../core/text.ts';
import { nameWords, stem } from '../text/words.ts';
import { EFFECTS, type Effect, FETCH, PAY } from './effects.ts';

/** What a tool's name says that it does. */
export interface Action {
  /** Nothing in the name but a verb of reading and its object. */
  onlyReads: boolean;
  /** Empty for a verb that the guard does not know. */
  effects: Effect[];
  /** The stem of the verb, known or not. */
  verb: string;
  /** The stems of the other words. */
  nouns: string[];
}

const READ_VERBS = wordSet(`
  get read list search find fetch retrieve lookup describe view show query check look inspect count calculate
  compute think browse ls cat grep glob stat whoami compare summarize analyze estimate preview
  lesen suchen abrufen lire chercher rechercher consulter leer buscar consultar obtener listar cerca`);
// These cannot be nouns, so they are the verb even after a word that the guard does not know.
const PURE_READ_VERBS = wordSet('get find fetch retrieve lookup describe inspect calculate');
const CONJUNCTIONS = wordSet('and or then');
const FILLERS = wordSet('a an the to from for of in on by with as at through via tool api mcp v');
/** Prefixes that say whose tool it is, where any other first word might be a verb. */
const SERVICES = wordSet(
  'git github gitlab slack gmail outlook jira notion google drive browser db fs aws stripe crm',
);
const MONEY = wordSet('money funds payment payments transaction transactions cash');

function effectsOf(word: string): Effect[] {
  const effects = EFFECTS.filter(({ verbs }) => verbs.has(word));
  return effects.length === 0 && /^re..../.test(word) ? effectsOf(word.slice(2)) : effects;
}

const isVerb = (word: string): boolean => READ_VERBS.has(word) || effectsOf(word).length > 0;

/** In `email_search` and `order_get`, the first word is the object, though it could be a verb. */
const NOUNS_TOO = wordSet(
  'email mail message order post comment log record schedule book sms transfer commit',
);

function verbIndex(words: string[]): number {
  const first = words.findIndex(isVerb);
  const isObject =
    NOUNS_TOO.has(words[first] ?? '') &&
    isVerb(words[first + 1] ?? '') &&
    !NOUNS_TOO.has(words[first + 1] ?? '');
  const isListItself =
    words[first + 1] === 'list' && first + 2 < words.length && !words.at(-1)?.endsWith('s');
  return isObject && !isListItself ? first + 1 : first;
}

function readsOnly(words: string[], at: number): boolean {
  const [verb = '', next = ''] = words.slice(at);
  if (!READ_VERBS.has(verb) || (verb === 'check' && ['in', 'out', 'off'].includes(next))) return false;
  if (words.some((word, index) => CONJUNCTIONS.has(word) && !READ_VERBS.has(words[index + 1] ?? '')))
    return false;
  const last = words.at(-1) ?? '';
  if (at === 1 && words.length === 2 && verb !== 'list' && verb !== 'check')
    return !/^(?:re|un|de)/.test(words[0] ?? '');
  const endsInVerb = at < words.length - 1 && effectsOf(last).length > 0 && !NOUNS_TOO.has(last);
  // `get_last_update` ends in a noun, but `find_replace` does not.
  if (endsInVerb && verb !== 'get') return false;
  if (PURE_READ_VERBS.has(verb)) return true;
  // `reindex_search` and `swap_list_owner` may begin with a verb that the guard does not know.
  return (
    at === 0 || NOUNS_TOO.has(words[at - 1] ?? '') || /s$/.test(words[at - 1] ?? '') || /[^s]s$/.test(last)
  );
}

function readName(tool: string): Action {
  const all = nameWords(tool.slice(0, 256));
  const lastPart = nameWords(
    tool
      .slice(0, 256)
      .split(/[./:]|__/)
      .at(-1) ?? '',
  );
  // A namespace such as `mail.` holds no verb, but `cordon.list` has nothing else to go by.
  const named = lastPart.length > 0 ? lastPart : all;
  const words = named.length > 1 && SERVICES.has(named[0] ?? '') ? named.slice(1) : named;
  const at = verbIndex(words);
  const onlyReads = at >= 0 && readsOnly(words, at);
  const isKnown = at === 0 || onlyReads || (at > 0 && !NOUNS_TOO.has(words[at] ?? ''));
  // `rooms_release` puts its object first, and a plural is no verb.
  const verb = words[isKnown ? at : Number(words.length > 1 && /[^s]s$/.test(words[0] ?? ''))] ?? '';

  const verbs = words.filter(
    (word, index) =>
      (isKnown && index === at) ||
      CONJUNCTIONS.has(words[index - 1] ?? '') ||
      effectsOf(word).some(({ name }) => name === 'delete'),
  );
  let effects = onlyReads ? [FETCH] : distinct(verbs.flatMap(effectsOf));
  const movesMoney = effects.some(({ name }) => name === 'send' || name === 'create');
  if (movesMoney && words.some((word) => MONEY.has(word))) effects = [PAY];

  const nouns = all.filter((word) => word !== verb && !FILLERS.has(word) && !CONJUNCTIONS.has(word));
  return { onlyReads, effects, verb: stem(verb), nouns: nouns.map(stem) };
}

const knownActions = new Map<string, Action>();

export function actionOf(tool: string): Action {
  const action = knownActions.get(tool) ?? readName(tool);
  if (knownActions.size < 2000) knownActions.set(tool, action);
  return action;
}
