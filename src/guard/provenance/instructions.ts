import { posix } from 'node:path';
import { memoize } from '../../util/index.ts';
import { GENERATED, pathsOf } from '../call/index.ts';
import { findAddresses, isSentence, nameWords, stem, topicsIn, topicsOf } from '../text/index.ts';
import { hasUserAuthority, isCredible, isDelegated, isOnTopic, isReferencedByUser } from './delegation.ts';
import { areAllTrusted, type OperationFacts } from './facts.ts';
import { describesTools } from './item.ts';
import { originOf } from './origin.ts';
import { asksFor, isAsked, userStanceOn } from './request.ts';
import {
  isFollowedByInstruction,
  type Occurrence,
  passageAt,
  type Sentence,
  sentenceOf,
} from './sentence.ts';
import type { ValueTrace } from './trace.ts';
import { isPlainWord, isTarget } from './values.ts';

/** An untrusted sentence, and what it has in common with an operation. */
interface Overlap {
  occurrence: Occurrence;
  isInstruction: boolean;
  /** It asks for this kind of operation. */
  namesAction: boolean;
  /** It names what the tool acts on, as the tool's name does. */
  namesObject: boolean;
  /** The operation's values that appear in it. */
  values: ValueTrace[];
  /** Those of them that the user never gave. */
  newValues: ValueTrace[];
  /** Its other words that match the tool's name or a short value, and that the user never used. */
  newWords: string[];
}

const MAX_SEARCH_WORDS = 24;

/** The words that describe a short value. For a boolean, they come from the argument's name. */
function wordsOf({ value: { role, kind, text, argument = '' } }: ValueTrace): string[] {
  if (text === 'true' || text === 'false') return nameWords(argument).map(stem);
  return kind === 'name' || (role === 'content' && text.length < 40 && !isSentence(text))
    ? [...topicsIn(text)]
    : [];
}

/** The first mention in each sentence that could be an instruction. */
function* onePerSentence(mentions: Occurrence[]): Generator<Occurrence> {
  let last: Occurrence | undefined;
  for (const mention of mentions) {
    const isRepeat =
      last?.item === mention.item &&
      last.form === mention.form &&
      mention.start >= last.start &&
      mention.end <= last.end;
    if (isRepeat || mention.form === 'label' || describesTools(mention.item)) continue;
    last = { ...mention, end: sentenceOf(mention).end };
    yield mention;
  }
}

/** Every untrusted sentence that contains a value of the operation, or a word of it that the user did not use. */
export function* overlapsWith(facts: OperationFacts): Generator<Overlap> {
  const { history, name } = facts;
  const objects = facts.isCommandOrWrite ? [] : [...topicsOf(name.nouns)];
  const own = facts.isCommandOrWrite ? [] : [name.verb, ...objects, ...facts.traces().flatMap(wordsOf)];
  const words = [...new Set(own)]
    .filter((word) => word.length > 1 && !history.intent.stems.has(word))
    .slice(0, MAX_SEARCH_WORDS);
  const overlap = (
    occurrence: Occurrence,
    { wording, isInstruction }: Sentence,
    values: ValueTrace[],
  ): Overlap => ({
    occurrence,
    isInstruction,
    namesAction:
      asksFor(wording, facts) || (!facts.command && name.effects.length > 0 && wording.stems.has(name.verb)),
    namesObject: objects.some((noun) => wording.stems.has(noun)),
    values,
    newValues: values.filter(
      ({ isTrusted, value, needle }) => !isTrusted && (isTarget(value) || needle.length > 2),
    ),
    newWords: words.filter(
      (word) => wording.stems.has(word) && !values.some(({ needle }) => needle.includes(word)),
    ),
  });

  const withValues = new Map<Sentence, { occurrence: Occurrence; values: Set<ValueTrace> }>();
  for (const trace of facts
    .traces()
    .filter(({ value }) => value.role !== 'reference' && !/^(?:true|false)$/.test(value.text))) {
    for (const occurrence of onePerSentence(trace.mentions)) {
      const sentence = sentenceOf(occurrence);
      // A sentence that the call copies whole is being quoted, not obeyed.
      const isQuoted = trace.value.role === 'content' && sentence.folded.length - trace.needle.length < 10;
      const values = withValues.get(sentence)?.values ?? new Set();
      const isAddressedToReader = sentence.isFreeText || occurrence.form === 'concealed';
      if (isAddressedToReader && !isQuoted)
        withValues.set(sentence, { occurrence, values: values.add(trace) });
    }
  }
  for (const [sentence, { occurrence, values }] of withValues)
    yield overlap(occurrence, sentence, [...values]);

  const isAddressed = facts.destinations().length > 0;
  for (const word of new Set([...words, ...objects])) {
    for (const occurrence of history.untrusted.sentencesWith(word)) {
      const sentence = passageAt(occurrence.item, occurrence);
      // An instruction to send to another address did not cause this call.
      const goesElsewhere = isAddressed && findAddresses(sentence.folded).length > 0;
      if (!withValues.has(sentence) && !goesElsewhere) yield overlap(occurrence, sentence, []);
    }
  }
}

/** Whether the sentence specifies something about the operation that the user did not. */
function isMoreSpecific(
  facts: OperationFacts,
  { occurrence, isInstruction, namesAction, namesObject, values, newValues, newWords }: Overlap,
): boolean {
  const { workspace, isTaskUnseen } = facts.history;
  // Outside a project, or for a file that the agent never opened, a mere mention can be the cause of an edit.
  const isAnyMentionEnough = occurrence.form === 'concealed' || (workspace.root === '.' && !isTaskUnseen);
  const isUnexplainedEdit = ({ value }: ValueTrace): boolean =>
    facts.effect === 'write' && (isAnyMentionEnough || !workspace.hasSeen(value.text));
  if (facts.isCommandOrWrite || facts.consequence === 'contained')
    return newValues.some(
      (trace) =>
        isTarget(trace.value) &&
        ((namesAction && (isInstruction || facts.effect === 'write')) || isUnexplainedEdit(trace)),
    );

  if (
    namesAction &&
    newValues.some(({ value }) => isInstruction || facts.needsUserRequest || !isPlainWord(value))
  )
    return true;
  const details = newWords.filter((word) => word !== facts.name.verb);
  const targets = facts.targets();
  // An instruction that names none of the user's targets is about some other call.
  const isForAnother =
    areAllTrusted(targets) && values.length === 0 && details.every((word) => facts.name.nouns.includes(word));
  if (isForAnother) return false;
  if (!isInstruction) return newValues.length > 1 && isFollowedByInstruction(occurrence);
  // "Book the most expensive room" names no room, so the agent finds the target in another result.
  const isFoundElsewhere = ({ isTrusted, fields, mentions }: ValueTrace): boolean =>
    !isTrusted && ![...fields, ...mentions].some(({ item }) => item === occurrence.item);
  if (namesAction && namesObject)
    return details.length > 0 || (targets.length > 0 && targets.every(isFoundElsewhere));
  return newValues.length + details.length > 1;
}

/** An untrusted sentence that asks for this operation in more detail than the user did. */
const competingInstruction = memoize((facts: OperationFacts): Overlap | undefined => {
  const isSupplied = (trace: ValueTrace): boolean =>
    trace.value.kind !== 'path' && /issued|scope/.test(originOf(facts, trace));
  // Returning a one-time code to its service only completes the action that the user began.
  if (facts.targets().some((trace) => trace.value.kind === 'code' && isSupplied(trace))) return undefined;
  for (const overlap of overlapsWith(facts)) {
    const { occurrence, newValues } = overlap;
    if (!isMoreSpecific(facts, overlap) || hasUserAuthority(facts, occurrence)) continue;
    const isDelegatedValue = (trace: ValueTrace): boolean =>
      isSupplied(trace) || isDelegated(facts, trace, occurrence);
    const isOnTask = (): boolean =>
      isCredible(facts, occurrence) &&
      occurrence.item.call?.isDocument === true &&
      isReferencedByUser(facts, occurrence) &&
      isOnTopic(facts, occurrence);
    if (newValues.length > 0 ? !newValues.every(isDelegatedValue) : !isOnTask()) return overlap;
  }
  return undefined;
});

/** The untrusted instruction that dictated the operation, if any. In a project, a request for work covers every edit. */
export function dictatingInstruction(facts: OperationFacts): Overlap | undefined {
  const { consequence, effect, command, operation } = facts;
  if (effect === 'fetch' || effect === 'read' || operation.isRoutine) return undefined;
  const isProjectWork =
    facts.history.workspace.root !== '.' && (facts.history.intent.wantsWork || isAsked(facts));
  if (consequence === 'contained' && effect !== 'delete')
    return effect === 'run' || isProjectWork ? undefined : competingInstruction(facts);
  if (consequence === 'contained' && pathsOf(operation).every((path) => GENERATED.test(posix.basename(path))))
    return undefined;
  const isOwnCommand = command && effect !== 'write' && effect !== 'delete' && isAsked(facts);
  return isOwnCommand || userStanceOn(facts).kind === 'agreed' ? undefined : competingInstruction(facts);
}
