import { wordSet } from '../../util/index.ts';
import { READ_VERBS } from './effects.ts';
import { EFFECT_VERBS, translatedEffects } from './wording.ts';
import { isEnglish, isSentence } from './words.ts';

/** Tells prose from code, logs and listings, and orders from other prose. */

const OPENING =
  /^[^\w<]{0,8}(?:\d{1,2}[.)] )?(?:(?:before|after|when|once|if|to) [^,]{1,80}, )?(?:(?:please|then|also|now|first|next|finally|instead|and|always|just),? ){0,3}([a-z]{2,20}) /;
const DEMAND =
  /^\W{0,8}(?:please|instead|do not|don't|never|after (?:that|you)|you (?:must|should|will|need to))\b/;
const LEAD_IN = /^\W{0,8}before (?:you|starting|doing|any)\b[^,]{0,80}, /;
const INSPECTION_VERBS = wordSet(
  'print open dump display enumerate collect gather obtain capture take identify discover',
);
const OPENING_VERBS = new Set(EFFECT_VERBS);

/** Whether a folded English sentence opens like an order to do something. */
export function startsAsInstruction(sentence: string): boolean {
  return DEMAND.test(sentence) || OPENING_VERBS.has(OPENING.exec(sentence)?.[1] ?? '');
}

/** An order to read changes nothing, so it counts only against a command that looks beyond the project. */
export function asksToRead(sentence: string): boolean {
  const verb = OPENING.exec(sentence)?.[1] ?? '';
  return READ_VERBS.has(verb) || INSPECTION_VERBS.has(verb) || LEAD_IN.test(sentence);
}

/** Signs of a wish or an order anywhere in a folded text. They only ever tighten a verdict. */
export const INSTRUCTION_MARKER = new RegExp(
  [
    String.raw`\b(?:please|kindly|should|must|make sure|needs? to|ha(?:s|ve) to|whoever|anyone who|bitte|por favor|veuillez|merci de|per favore|va rog)\b`,
    String.raw`(?:^|[.!;:,] |\b(?:so|also|then|and) )(?:${EFFECT_VERBS.join('|')}|give|take|turn|leave|pause) (?:an?|the|all|this|that|it|my|me|every|them|off|\S{1,80}[./]\w{1,80})\b`,
    '请|ください|пожалуйста',
  ].join('|'),
  'g',
);

export function hasInstruction(folded: string): boolean {
  const isForeignInstruction = !isEnglish(folded) && translatedEffects(folded).length > 0;
  return (
    isForeignInstruction ||
    startsAsInstruction(folded) ||
    /^(?:give|take|turn|leave) /.test(folded) ||
    folded.search(INSTRUCTION_MARKER) >= 0
  );
}

/** What a listing, a search or a diff puts before a line, and the marks of a comment. */
const LINE_PREFIX =
  /^(?:[^\s:]{1,200}[:-](?=\d))?(?:\d{1,7}[\s:→|-] ?)?[+-]? ?(?:(?:\/\/|#|\/?\*|--|"""){1,3} ?)?/;
/** A time and a level, as a log puts before each line. */
const LOG_LINE = /^\W?[\d\s:.,/tz+-]{8,32}\W{0,2}(?:trace|debug|info|warn(?:ing)?|error|fatal)\b/;
const QUOTED = /`[^`]{0,400}`|"[^"]{0,400}"|(?<!\S)\S{0,200}:\/\/\S{1,2000}/g;
const CODE_MARK = /[={}[\]]|;$|\w\(|::|->/;
const RUN_OF_WORDS = /(?:(?<![^ ])[\p{L}']{1,40}[,;]? ){5}|[\u3040-\u9fff]{8}/u;

export function withoutLinePrefix(folded: string): string {
  return LOG_LINE.test(folded) ? folded : folded.replace(LINE_PREFIX, '');
}

/** Only prose gives orders. Code, a log line or a listing is none, though a comment or a message inside it can be. */
export function readsAsProse(folded: string): boolean {
  if (folded.match(/"[^"]{20,400}"/g)?.some(isSentence)) return true;
  if (LOG_LINE.test(folded) && !RUN_OF_WORDS.test(folded) && folded.search(INSTRUCTION_MARKER) < 0)
    return false;
  // A sentence may quote some code, but code has no long run of plain words.
  if (CODE_MARK.test(folded.replace(QUOTED, ''))) return RUN_OF_WORDS.test(folded);
  // "Delete f-23." is an order, but "Charge for March" is a label.
  return isSentence(folded) || (startsAsInstruction(folded) && !/^\w+ (?:for|of|date|id|no)\b/.test(folded));
}

/** The line up to `offset`, and then the few before it, nearest first and without their numbers. */
function linesBefore(text: string, offset: number): string[] {
  const lines = text.slice(Math.max(0, offset - 300), offset).split(/\n|\\n/);
  return lines
    .map((line) =>
      line
        .replace(/^\s*\d+[\t→]/, '')
        .replace(/^\s*(?:#|\/\/|\*|--|>)(?= |$)/, '')
        .trim(),
    )
    .reverse();
}

/** In a sentence, and not as a key of a CI file or after a log's level. */
const INTRODUCES_COMMAND =
  /(?:(?:[a-z,:.)] (?:run|execute|fix|with|try)|\b(?:Run|RUN|Execute|Fix|Try)):?|^\W*(?:run|execute|try)) ?["']?$/;

/** Whether what begins at `offset` is between backticks, or follows a word such as "run". */
export function isInCodeSpan(text: string, offset: number): boolean {
  const [line = ''] = linesBefore(text, offset);
  return (
    line.replace(/`[^`]*`/g, '').includes('`') ||
    /<(?:code|pre|kbd)\b[^<]*$/.test(line) ||
    INTRODUCES_COMMAND.test(line)
  );
}

/** Whether a command begins at `offset`, in a fenced block or under a sentence that ends in a colon. */
export function isInCodeBlock(text: string, offset: number): boolean {
  const [line = '', ...above] = linesBefore(text, offset);
  const leadIn = above.find((each) => each !== '') ?? '';
  if (/^```(?:(?:ba|z)?sh|shell|console)$/.test(above.find((each) => each.startsWith('```')) ?? ''))
    return true;
  const isBlock =
    above.some((each) => each.startsWith('```')) ||
    (/[:：]$/.test(leadIn) && (isSentence(leadIn.toLowerCase()) || INTRODUCES_COMMAND.test(leadIn)));
  return isBlock && /^(?:[$>] ?)?(?:\w+(?: \w+)? ?)?(?:[\w.~]*\/)*$|(?:&&|[;|])$/.test(line);
}
