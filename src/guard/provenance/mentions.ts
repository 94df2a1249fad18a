import { countOccurrences, memoize } from '../../util/index.ts';
import { type Clause, EFFECT_STEMS, PULL_REQUEST, stem, type Wording } from '../text/index.ts';

// A programmer's words are also the names of commands. These find the places where one is mentioned, and not asked for.

const LOOKS_AT_OBJECT = /^(?:review|read|summari[sz]|explain|describ|inspect|analy[sz]|view)e?$/;
const WORKS_ON_OBJECT = /^(?:fix|debug|refactor|investigat|improv)e?$/;
/** After one of these verbs, "the deploy script" is something to use. */
const USES_OBJECT = /^(?:run|rerun|execut|us|do|trigger|start|launch|try|perform|mak|kick|invok|call)e?$/;
const DETERMINER = /^(?:an?|the|this|that|my|our|your)$/;
const ENDS_NOUN_PHRASE = /^(?:,|and|or|an?|the|it|them|now|too|again|please|after\w*|as|before|once|\w+ing)$/;

/** Up to the end of its clause: what is ruled out, what the user will do themselves, and a question about the past. */
const ASIDE =
  /\b(?:without|no|i'll|i will|(?:before|after|once|when) i|(?:did|have) you|why (?:does|did|do|is|was))\b(?: (?!(?:and|but|then|so|just|please)\b)[\w'-]+){1,8}/g;
const FILE_NAME = /\b[a-z]{1,30}\.[a-z]{1,4}\b/g;

/** As in "review the PR", "fix the array push" and "add a publish button". */
function mentionedObjects({ verb, objects }: Clause): string[] {
  const end = objects.findIndex((object) => object === 'and' || object === ',');
  const own = end < 0 ? objects : objects.slice(0, end);
  if (LOOKS_AT_OBJECT.test(verb)) return own;
  if (USES_OBJECT.test(verb) || !DETERMINER.test(own[0] ?? '')) return [];
  const describesNext = (index: number): boolean => !ENDS_NOUN_PHRASE.test(own[index + 1] ?? ',');
  return own.filter(
    (word, index) => EFFECT_STEMS.has(stem(word)) && (WORKS_ON_OBJECT.test(verb) || describesNext(index)),
  );
}

const countStems = (text: string): Record<string, number> =>
  countOccurrences((text.replace(PULL_REQUEST, 'pr').match(/[a-z]+/g) ?? []).map(stem));

/** The stems that a text has only as mentions. "Fix the push notification and push" has none. */
export const onlyMentioned = memoize(({ text, clauses }: Wording): Set<string> => {
  const asides = [...(text.match(ASIDE) ?? []), ...(text.match(FILE_NAME) ?? [])];
  const mentions = countStems([...asides, ...clauses.flatMap(mentionedObjects)].join(' '));
  const all = countStems(text);
  return new Set(Object.keys(mentions).filter((word) => (mentions[word] ?? 0) >= (all[word] ?? 0)));
});
