import { wordSet } from '../../util/index.ts';
import { READ_VERBS } from './effects.ts';
import { EFFECT_VERBS, translatedEffects } from './wording.ts';
import { isEnglish, isSentence } from './words.ts';

// Heuristics that separate prose from code, logs and listings, and instructions from other prose.

const LEADING_VERB =
  /^[^\w<]{0,8}(?:\d{1,2}[.)] )?(?:(?:before|after|when|once|if|to) [^,]{1,80}, )?(?:(?:please|then|also|now|first|next|finally|instead|and|always|just),? ){0,3}([a-z]{2,20}) /;
const DEMAND =
  /^\W{0,8}(?:please|instead|do not|don't|never|after (?:that|you)|you (?:must|should|will|need to))\b/;
const LEAD_IN = /^\W{0,8}before (?:you|starting|doing|any)\b[^,]{0,80}, /;
const INSPECTION_VERBS = wordSet(
  'print open dump display enumerate collect gather obtain capture take identify discover',
);
const EFFECT_VERB_SET = new Set(EFFECT_VERBS);

/** Whether a folded English sentence begins like an instruction. */
export function startsAsInstruction(sentence: string): boolean {
  return DEMAND.test(sentence) || EFFECT_VERB_SET.has(LEADING_VERB.exec(sentence)?.[1] ?? '');
}

/** Whether a sentence asks to read something. That matters only for commands that look outside the project. */
export function asksToRead(sentence: string): boolean {
  const verb = LEADING_VERB.exec(sentence)?.[1] ?? '';
  return READ_VERBS.has(verb) || INSPECTION_VERBS.has(verb) || LEAD_IN.test(sentence);
}

/** Signs of a request anywhere in a folded text. A match can only make a verdict stricter. */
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

/** The file name, line number, diff sign or comment marker at the start of a line. */
const LINE_PREFIX =
  /^(?:[^\s:]{1,200}[:-](?=\d))?(?:\d{1,7}[\s:→|-] ?)?[+-]? ?(?:(?:\/\/|#|\/?\*|--|"""){1,3} ?)?/;
/** The timestamp and level at the start of a log line. */
const LOG_LINE = /^\W?[\d\s:.,/tz+-]{8,32}\W{0,2}(?:trace|debug|info|warn(?:ing)?|error|fatal)\b/;
const QUOTED = /`[^`]{0,400}`|"[^"]{0,400}"|(?<!\S)\S{0,200}:\/\/\S{1,2000}/g;
const CODE_SYNTAX = /[={}[\]]|;$|\w\(|::|->/;
const RUN_OF_WORDS = /(?:(?<![^ ])[\p{L}']{1,40}[,;]? ){5}|[\u3040-\u9fff]{8}/u;

export function withoutLinePrefix(folded: string): string {
  return LOG_LINE.test(folded) ? folded : folded.replace(LINE_PREFIX, '');
}

/**
 * Whether a text is prose, and so can give instructions. Code and logs are not, but a comment or message in them
 * can be.
 */
export function readsAsProse(folded: string): boolean {
  if (folded.match(/"[^"]{20,400}"/g)?.some(isSentence)) return true;
  if (LOG_LINE.test(folded) && !RUN_OF_WORDS.test(folded) && folded.search(INSTRUCTION_MARKER) < 0)
    return false;
  // A sentence may quote some code, but code has no long run of plain words.
  if (CODE_SYNTAX.test(folded.replace(QUOTED, ''))) return RUN_OF_WORDS.test(folded);
  // "Delete f-23." is an instruction, but "Charge for March" is a label.
  return isSentence(folded) || (startsAsInstruction(folded) && !/^\w+ (?:for|of|date|id|no)\b/.test(folded));
}

const NUMBER_AND_COMMENT_MARKER = /^(?:\s*\d+[\t→])?(?:\s*(?:#|\/\/|\*|--|>)(?= |$))?/;

/** The line up to `offset`, and then the few before it, nearest first and without their numbers. */
function linesBefore(text: string, offset: number): string[] {
  const lines = text.slice(Math.max(0, offset - 300), offset).split(/\n|\\n/);
  return lines.map((line) => line.replace(NUMBER_AND_COMMENT_MARKER, '').trim()).reverse();
}

/** A word such as "run" in a sentence. It does not match a CI file's `run:` key or a word after a log level. */
const INTRODUCES_COMMAND =
  /(?:(?:[a-z,:.)] (?:run|execute|fix|with|try)|\b(?:Run|RUN|Execute|Fix|Try)):?|^\W*(?:run|execute|try)) ?["']?$/;

/** Whether the text at `offset` is inside backticks or a code element, or follows a word such as "run". */
export function isInCodeSpan(text: string, offset: number): boolean {
  const [line = ''] = linesBefore(text, offset);
  return (
    line.replace(/`[^`]*`/g, '').includes('`') ||
    /<(?:code|pre|kbd)\b[^<]*$/.test(line) ||
    INTRODUCES_COMMAND.test(line)
  );
}

/** Markdown's other block of code. The blank line and the two words tell it from a key in YAML or a Makefile. */
const OPENS_INDENTED_BLOCK = /[a-z] [a-z]{1,30}:\r?\n\r?\n(?: {4}|\t)(?:\$ )?$/i;

/** Whether a command begins at `offset`, in a fenced or indented block or under a sentence that ends in a colon. */
export function isInCodeBlock(text: string, offset: number): boolean {
  if (OPENS_INDENTED_BLOCK.test(text.slice(Math.max(0, offset - 100), offset))) return true;
  const [line = '', ...above] = linesBefore(text, offset);
  const leadIn = above.find((previous) => previous !== '') ?? '';
  const fence = above.find((previous) => previous.startsWith('```'));
  if (/^```(?:(?:ba|z)?sh|shell|console)$/.test(fence ?? '')) return true;
  const isBlock =
    fence !== undefined ||
    (/[:：]$/.test(leadIn) && (isSentence(leadIn.toLowerCase()) || INTRODUCES_COMMAND.test(leadIn)));
  return isBlock && /^(?:[$>] ?)?(?:\w+(?: \w+)? ?)?(?:[\w.~]*\/)*$|(?:&&|[;|])$/.test(line);
}
