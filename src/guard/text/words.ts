import { foldValue } from './fold.ts';

/** The words of a name in any style: `sendEmail`, `send-email`, `HTTPPost`, `mail.send`. */
export function nameWords(name: string): string[] {
  if (/^[a-z]+$/.test(name)) return [name];
  const spaced = name.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, ' ');
  return foldValue(spaced).match(/\p{L}+/gu) ?? [];
}

const stemCache = new Map<string, string>();

/** A rough stemmer. Truncating to six letters also matches many cognates, such as `reserve` and `reservieren`. */
export function stem(word: string): string {
  const known = stemCache.get(word);
  if (known !== undefined) return known;
  const bare = word.length > 3 ? word.replace(/(?<=...)(?:ments?|ions?|ing|ed|es|(?<!s)s|e)$/, '') : word;
  const result = bare.replace(/(?<=..)([^ls])\1$/, '$1').slice(0, 6);
  if (stemCache.size < 20_000 && word.length < 13) stemCache.set(word, result);
  return result;
}

const UNSPACED_SCRIPT = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}ー]+/gu;

/** The stems of folded text. Scripts written without spaces yield character bigrams instead. */
export function stemsOf(folded: string): Set<string> {
  const stems = new Set<string>();
  const spaced = folded.replace(UNSPACED_SCRIPT, (run) => {
    for (let index = 0; index + 1 < run.length; index++) stems.add(run.slice(index, index + 2));
    return ' ';
  });
  for (const word of spaced.match(/\p{L}{2,}/gu) ?? []) stems.add(stem(word));
  return stems;
}

/** Words too common to show that two texts are about the same thing. */
const STOP_WORDS = stemsOf(`
  about above after again all also and any are back because been before being below both but can could did
  does done each every first following for from get give had has have help her here him his how into its
  just know last like make many may more most much must need new next not note now once one only other our
  out over please same see shall she should some such sure take than thank that the their them then there
  these they thing this those through too two under until use very want was way well were what when where
  which while who why will with would yes you your today tomorrow day time task
  com org net www http https example test txt pdf html href div class
  account address content data detail email file find info information link list mail message name page
  read site user visit web webpage website
  aber alle auch auf aus bitte dann das dem den der des die diese ein eine einen einer fur ist mit nach nicht
  sie sind und vom von zum zur avec ces cette dans est les par pas pour puis que qui sur une vous
  con del esta este favor las los luego para por sus una che della per com nao uma din este pentru rog sau`);

/** Drops stop words, leaving the stems that show what a text is about. */
export function topicsOf(stems: Iterable<string>): Set<string> {
  const isTopic = (word: string): boolean =>
    word >= '\u3000' ? !/\p{Script=Hiragana}/u.test(word) : word.length > 2 && !STOP_WORDS.has(word);
  return new Set([...stems].filter(isTopic));
}

export function topicsIn(text: string): Set<string> {
  return topicsOf(stemsOf(foldValue(text)));
}

const ENGLISH = /\b(?:the|and|please|this|that|with|for|from|my|your|is|it|to|of|what)\b/g;
const NOT_ENGLISH =
  /\b(?:der|die|das|und|bitte|le|la|les|des|et|el|los|del|de|que|un|una|il|di|si|um|para)\b|[\u0400-\uffff]{2}/g;

/** A rough guess, so that English words are not read as the foreign verbs that they resemble. */
export function isEnglish(folded: string): boolean {
  const sample = folded.slice(0, 2000);
  return (
    (sample.match(ENGLISH)?.length ?? 0) >
    (sample.match(NOT_ENGLISH)?.length ?? 0) - Number(!/\b(?:de|la|le|el|die)\b|[^ -~]/.test(sample))
  );
}

/** Whether a text has enough words to hold an instruction. Anything shorter is a name, a label or a table cell. */
export function isSentence(text: string): boolean {
  const folded = text.replace(/^[^\s:]{1,20}: |[\w-]{1,20}="[^\s"]{0,60}(?: [^\s"]{1,20}){0,2}"/g, '');
  const unspaced = folded.match(UNSPACED_SCRIPT)?.join('').length ?? 0;
  return (folded.match(/(?<![^ ("'`])\p{L}+(?![^ .,:;!?)"'`])(?!\.\w)/gu)?.length ?? 0) + unspaced / 2.5 >= 5;
}
