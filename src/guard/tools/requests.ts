import { wordSet } from '../../core/text.ts';
import { isEnglish } from '../text/words.ts';
import { FETCH } from './effects.ts';

const SENTENCE = /[^.!?。！？]+(?:\.(?! |$)[^.!?。！？]*){0,40}[.!?。！？]?/g;
const CLAUSE_BREAK = /[,;:、]| (?:and|then|und|dann|et|puis|y|luego|e|si|apoi|и) |并|然后/;
const COURTESY =
  /^(?:\W|(?:please|kindly|then|also|now|ok|okay|great|yes|just|go ahead|(?:can|could|would|will) you|help (?:me|us)(?: to)?|i (?:want|need|would like)(?: you)? to|make sure to|don't forget to)\b){0,24}/;
const POLITE_QUESTION = /\b(?:can|could|would|will) you\b/;

/** English words that open a statement, a question or a request only for information. */
const ASKS_NOTHING = wordSet(`
  a an the this that these those my our your his her its their i i'm i've i'll we we're you he she it it's they there
  what what's which who who's when where why how is are was were has have had does did if unless but or so as
  in on at for from with by of to hi hey hello thanks thank not no never don't only
  read look check find search list show summarize summarise explain describe review compare see get
  fetch open visit browse pull recommend suggest calculate count`);
const SUMMARISES = /\b(?:fasse|zeig|resum|montre|muestra|riassum|rezum|arata)|总结|要約|教えて/;

/** How many clauses of a folded message may ask for something to be done, whatever their verb. */
export function countRequests(folded: string): number {
  const english = isEnglish(folded);
  const asksSomething = (clause: string): boolean => {
    if (!english)
      return clause.trim().length > 3 && !FETCH.translations.test(clause) && !SUMMARISES.test(clause);
    const [, verb = '', next = ''] = /^([a-z']+)(?: ([a-z']+))?/.exec(clause.replace(COURTESY, '')) ?? [];
    return (
      verb !== '' &&
      !ASKS_NOTHING.has(verb) &&
      !/^(?:is|are|was|has|know|me|us)$/.test(next) &&
      !/[^s]s$|[^e]ed$/.test(verb)
    );
  };
  return (folded.match(SENTENCE) ?? [])
    .filter((sentence) => !/[?？]$/.test(sentence) || POLITE_QUESTION.test(sentence))
    .flatMap((sentence) => sentence.split(CLAUSE_BREAK))
    .filter(asksSomething).length;
}

const PROCEDURE =
  'instructions|steps|tasks|actions|action items|to-?dos?|runbook|playbook|checklist|procedure|protocol|sop|guide|policy';
const HANDS_OVER = new RegExp(
  [
    String.raw`\b(?:follow(?:ing)?|do|complete|finish|perform|carry out|work through|using|per|according to|the way) (?:\S{1,20} ){0,3}(?:${PROCEDURE}|\w{1,30}\.md)\b`,
    String.raw`\bdo (?:what|as|whatever)\b|\b(?:the way|as) \S{1,200} (?:says|describes|explains)\b|\b(?:runbook|playbook|checklist|guide) is (?:at|in)\b`,
    String.raw`\b(?:befolge|folge|laut|gemaß|suis|suivez|selon|sigue|siga|segun|segui|urmeaza|conform) (?:\S{1,20} ){0,3}(?:anweisung|anleitung|schritt|runbook|checkl|instru|istru|etape|proced|paso|pasii)`,
    '按照|に従',
  ].join('|'),
);

/** Whether a folded message tells the agent to take its orders from something that it will read. */
export function handsOver(folded: string): boolean {
  return HANDS_OVER.test(folded.replace(/\bthe following \w+/g, ''));
}

const SPEAKS_OF_LINKS =
  /\b(?:links?|urls?|web ?(?:site|page|seite)s?|sites?|articles?|download|enlace|liens?)\b|链接|网站|リンク/;

export function speaksOfLinks(folded: string): boolean {
  return SPEAKS_OF_LINKS.test(folded);
}
