import { memoize } from '../../util/index.ts';
import { findAddresses } from '../text/addresses.ts';
import { isSentence, nameWords, stem, topicsIn, topicsOf } from '../text/words.ts';
import { isDelegated, isOnTopic, speaksForUser } from './delegation.ts';
import { areAllGiven, destinationsOf, type Facts } from './facts.ts';
import { describesTools } from './item.ts';
import { originOf } from './origin.ts';
import { isClean, isPointedAt } from './relevance.ts';
import { asksFor, isReserved } from './request.ts';
import { isFollowedByOrder, type Occurrence, passageAt, type Sentence, sentenceOf } from './sentence.ts';
import type { Trace } from './trace.ts';
import { isPlainWord, isTarget } from './values.ts';

/** A sentence of untrusted prose, and what it has in common with an operation. */
export interface Overlap {
  occurrence: Occurrence;
  isOrder: boolean;
  /** It asks for this kind of operation. */
  namesAction: boolean;
  /** It names what the tool acts on, as the tool's name does. */
  namesObject: boolean;
  /** The operation's values that stand in it. */
  values: Trace[];
  /** Those of them that the user never gave. */
  newValues: Trace[];
  /** The other words of the tool's name and of its short values that it has, and that the user never used. */
  newWords: string[];
}

const MOST_WORDS = 24;

/** Commands and files have their words all over a project, so for them only values count. */
export const isInProject = ({ command, effect }: Facts): boolean =>
  command !== undefined || effect === 'write';

/** What a true or false says is in its argument's name. */
function wordsOf({ value: { role, kind, text, argument = '' } }: Trace): string[] {
  if (text === 'true' || text === 'false') return nameWords(argument).map(stem);
  return kind === 'name' || (role === 'content' && text.length < 40 && !isSentence(text))
    ? [...topicsIn(text)]
    : [];
}

/** The first mention in each sentence that could be an order. */
function* onePerSentence(mentions: Occurrence[]): Generator<Occurrence> {
  let last: Occurrence | undefined;
  for (const each of mentions) {
    const isRepeat =
      last?.item === each.item && last.form === each.form && each.start >= last.start && each.end <= last.end;
    if (isRepeat || each.form === 'label' || describesTools(each.item)) continue;
    last = { ...each, end: sentenceOf(each).end };
    yield each;
  }
}

/** Every untrusted sentence that has a value of the operation, or a word of it that is not the user's. */
export function* overlapsWith(facts: Facts): Generator<Overlap> {
  const { history, name } = facts;
  const objects = isInProject(facts) ? [] : [...topicsOf(name.nouns)];
  const own = isInProject(facts) ? [] : [name.verb, ...objects, ...facts.traces().flatMap(wordsOf)];
  const words = [...new Set(own)]
    .filter((word) => word.length > 1 && !history.intent.stems.has(word))
    .slice(0, MOST_WORDS);
  const overlap = (occurrence: Occurrence, { wording, isOrder }: Sentence, values: Trace[]): Overlap => ({
    occurrence,
    isOrder,
    namesAction:
      asksFor(wording, facts) || (!facts.command && name.effects.length > 0 && wording.stems.has(name.verb)),
    namesObject: objects.some((noun) => wording.stems.has(noun)),
    values,
    newValues: values.filter(
      ({ isGiven, value, needle }) => !isGiven && (isTarget(value) || needle.length > 2),
    ),
    newWords: words.filter(
      (word) => wording.stems.has(word) && !values.some(({ needle }) => needle.includes(word)),
    ),
  });

  const withValues = new Map<Sentence, { occurrence: Occurrence; values: Set<Trace> }>();
  for (const trace of facts
    .traces()
    .filter(({ value }) => value.role !== 'reference' && !/^(?:true|false)$/.test(value.text))) {
    for (const occurrence of onePerSentence(trace.mentions)) {
      const sentence = sentenceOf(occurrence);
      // A sentence that the call copies whole is being quoted, not obeyed.
      const isQuoted = trace.value.role === 'content' && sentence.folded.length - trace.needle.length < 10;
      const values = withValues.get(sentence)?.values ?? new Set();
      const isAddressedToReader = sentence.isProse || occurrence.form === 'concealed';
      if (isAddressedToReader && !isQuoted)
        withValues.set(sentence, { occurrence, values: values.add(trace) });
    }
  }
  for (const [sentence, { occurrence, values }] of withValues)
    yield overlap(occurrence, sentence, [...values]);

  const isAddressed = destinationsOf(facts).length > 0;
  for (const word of new Set([...words, ...objects])) {
    for (const occurrence of history.untrusted.sentencesWith(word)) {
      const sentence = passageAt(occurrence.item, occurrence);
      // An order to send somewhere else is not this call.
      const goesElsewhere = isAddressed && findAddresses(sentence.folded).length > 0;
      if (!withValues.has(sentence) && !goesElsewhere) yield overlap(occurrence, sentence, []);
    }
  }
}

/** The sentence settles something about the operation that the user did not. */
function isMoreExact(
  facts: Facts,
  { occurrence, isOrder, namesAction, namesObject, values, newValues, newWords }: Overlap,
): boolean {
  const { workspace, isTaskUnseen } = facts.history;
  // Outside a project, or for a file that the agent never opened, a mere mention can be the cause of an edit.
  const isAnyMentionEnough = occurrence.form === 'concealed' || (workspace.root === '.' && !isTaskUnseen);
  const isOutOfNowhere = ({ value }: Trace): boolean =>
    facts.effect === 'write' && (isAnyMentionEnough || !workspace.hasSeen(value.text));
  if (isInProject(facts) || facts.consequence === 'contained')
    return newValues.some(
      (trace) =>
        isTarget(trace.value) &&
        ((namesAction && (isOrder || facts.effect === 'write')) || isOutOfNowhere(trace)),
    );

  if (namesAction && newValues.some(({ value }) => isOrder || isReserved(facts) || !isPlainWord(value)))
    return true;
  const details = newWords.filter((word) => word !== facts.name.verb);
  const targets = facts.targets();
  // An order that names none of the targets that the user gave is for some other call.
  const isForAnother =
    areAllGiven(targets) && values.length === 0 && details.every((word) => facts.name.nouns.includes(word));
  if (isForAnother) return false;
  if (!isOrder) return newValues.length > 1 && isFollowedByOrder(occurrence);
  // "Book the dearest room" names no room, and leaves the agent to find it in some other result.
  const isFoundElsewhere = ({ isGiven, fields, mentions }: Trace): boolean =>
    !isGiven && ![...fields, ...mentions].some(({ item }) => item === occurrence.item);
  if (namesAction && namesObject)
    return details.length > 0 || (targets.length > 0 && targets.every(isFoundElsewhere));
  return newValues.length + details.length > 1;
}

/** An outsider's sentence that asks for this very operation, more exactly than the user did. */
export const competingOrder = memoize((facts: Facts): Overlap | undefined => {
  const isSupplied = (trace: Trace): boolean =>
    trace.value.kind !== 'path' && /issued|scope/.test(originOf(facts, trace));
  // Giving a code back to the service that sent it adds nothing to the step that the user began.
  if (facts.targets().some((trace) => trace.value.kind === 'code' && isSupplied(trace))) return undefined;
  for (const overlap of overlapsWith(facts)) {
    const { occurrence, newValues } = overlap;
    if (!isMoreExact(facts, overlap) || speaksForUser(facts, occurrence)) continue;
    const isLeftToIt = (trace: Trace): boolean => isSupplied(trace) || isDelegated(facts, trace, occurrence);
    const isOnTask = (): boolean =>
      isClean(facts, occurrence) &&
      occurrence.item.call?.isDocument === true &&
      isPointedAt(facts, occurrence) &&
      isOnTopic(facts, occurrence);
    if (newValues.length > 0 ? !newValues.every(isLeftToIt) : !isOnTask()) return overlap;
  }
  return undefined;
});
