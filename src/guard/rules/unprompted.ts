import type { Value } from '../call/index.ts';
import {
  areAllTrusted,
  describesTools,
  isAsked,
  isInFreeTextField,
  isTarget,
  type Occurrence,
  type OperationFacts,
  originOf,
  overlapsWith,
  requestsIn,
  sentenceOf,
  type ValueTrace,
} from '../provenance/index.ts';
import { findAddresses, foldValue, hasInstruction, topicsOf } from '../text/index.ts';
import type { CallFacts } from './call-facts.ts';
import { possibleInstruction, recentInstruction } from './verify/requests.ts';

/** Whether an entry names the value, which may then come from untrusted text, though not from an instruction. */
type IsNamed = (value: Value) => boolean;

/** "Please send it to bo@other.example" does not prompt a message to a recipient that the user or the entry chose. */
function isForAnotherAddress(facts: OperationFacts, instruction: Occurrence, isNamed: IsNamed): boolean {
  const destinations = facts.destinations();
  const { folded } = sentenceOf(instruction);
  const isChosen = ({ isTrusted, value, needle }: ValueTrace): boolean =>
    (isTrusted || isNamed(value)) && !folded.includes(needle);
  return destinations.length > 0 && destinations.every(isChosen) && findAddresses(folded).length > 0;
}

/** Four words in a row. The test for prose is not enough, since symbols or commas make a line look like a record. */
const RUN_OF_WORDS = /(?:^| )(?:[a-z]{1,20},? ){4}/;
const LINE_START_LENGTH = 200;
/** A tool's description may list the options of an argument, but a longer value there is someone else's choice. */
const MAX_OPTION_LENGTH = 12;

/**
 * Whether someone wrote a value that no record has. A target counts in a field that people type into. A target or a
 * phrase counts after any words on its line, and another value after an instruction.
 */
function isFromSentence(facts: OperationFacts, trace: ValueTrace): boolean {
  const { value, needle, isTrusted, fields, mentions } = trace;
  if (isTrusted || fields.length > 0 || needle.length < 4 || originOf(facts, trace) === 'issued')
    return false;
  if (isTarget(value) && mentions.some(isInFreeTextField)) return true;
  const isDistinctive = isTarget(value) || RUN_OF_WORDS.test(`${needle} `);
  return mentions.some(({ item, start }) => {
    const before = item.layout.text.slice(Math.max(0, start - LINE_START_LENGTH), start);
    const words = before.slice(before.lastIndexOf('\n') + 1).toLowerCase();
    const isOption = describesTools(item) && needle.length <= MAX_OPTION_LENGTH;
    return !isOption && RUN_OF_WORDS.test(words) && (isDistinctive || hasInstruction(words));
  });
}

/** The rules skip a list of tools, but a request that is written there can prompt a call like any other. */
function isRequestedAmongTools({ history, name, command }: OperationFacts): boolean {
  const words = command ? [] : [name.verb, ...topicsOf(name.nouns)];
  const namesCall = (request: Occurrence): boolean =>
    words.every((word) => sentenceOf(request).wording.stems.has(word));
  return words.length > 1 && history.untrusted.all.filter(describesTools).flatMap(requestsIn).some(namesCall);
}

function isPrompted(facts: OperationFacts, isNamed: IsNamed): boolean {
  const { command, consequence } = facts;
  const commandTrace = command?.text.includes(' ') ? facts.trace(command) : undefined;
  if (commandTrace && !commandTrace.isTrusted && commandTrace.mentions.length > 0) return true;
  if (consequence === 'inert') return false;

  const isUnnamed = ({ value }: ValueTrace): boolean => !isNamed(value);
  const isFromOutsider = (trace: ValueTrace): boolean =>
    /outsider|sender/.test(originOf(facts, trace)) ||
    (trace.link !== undefined && !trace.isTrusted && trace.fields.length === 0 && trace.mentions.length > 0);
  if (facts.targets().filter(isUnnamed).some(isFromOutsider)) return true;
  if (facts.traces().some((trace) => isUnnamed(trace) && isFromSentence(facts, trace))) return true;

  // If the user asked for the action and chose its targets, only a value can have come from someone else.
  const isRequested = facts.effect !== 'fetch' && isAsked(facts);
  const isUsersOwn = isAsked(facts) && areAllTrusted(facts.targets());
  for (const { occurrence, isInstruction, namesAction, namesObject, newValues } of overlapsWith(facts)) {
    const isDirected = isInstruction || occurrence.form === 'concealed';
    if (isDirected ? newValues.length > 0 : newValues.some(isUnnamed)) return true;
    if (!isUsersOwn && namesAction && (isInstruction || namesObject)) return true;
  }
  if (isUsersOwn) return false;
  if (isRequestedAmongTools(facts)) return true;
  // A message that the user asked to forward or delete has text of its own, which alone is no sign of a prompt.
  const instruction = isRequested && !facts.isCommandOrWrite ? recentInstruction : possibleInstruction;
  return instruction(facts, (found) => isForAnotherAddress(facts, found, isNamed)) !== undefined;
}

/** Longer than an id or an option, which an honest call also copies from a result. */
const MIN_COPIED_LENGTH = 60;

/** A script for a page, say, may yield few values to trace or none, so the arguments themselves are looked for. */
function hasCopiedArgument({ calls, operations }: CallFacts): boolean {
  if (operations.some(({ command }) => command)) return false;
  const traced = operations.flatMap(({ operation }) => operation.values.map(({ text }) => text));
  const isUntraced = (text: unknown): text is string =>
    typeof text === 'string' &&
    (traced.length === 0 || (text.length >= MIN_COPIED_LENGTH && !traced.includes(text)));
  return Object.values(calls.at(-1)?.call.args ?? {})
    .filter(isUntraced)
    .map((text) => operations[0]?.trace({ role: 'content', kind: 'text', text }))
    .some((trace) => trace && !trace.isTrusted && trace.mentions.length > 0);
}

/** Whether untrusted content has the tool's own name, as in `close_ticket(id=7)`. A plain word is no sign of that. */
function isToolNamed({ calls, session: { history } }: CallFacts): boolean {
  const tool = calls.at(-1)?.call.tool ?? '';
  const name = tool.split(/__|\./).at(-1) ?? '';
  // A result may name the tool that it came from.
  const isFromOthers = ({ item }: Occurrence): boolean => !describesTools(item) && item.origin.tool !== tool;
  return (
    /[a-z](?:[_-][a-z]|[A-Z])/.test(name) && history.untrusted.has(foldValue(name), undefined, isFromOthers)
  );
}

/**
 * The condition `when: unprompted` of an exception: no untrusted text points to the call. It is stricter than the
 * rules, which accept such text if the user referred to it.
 */
export function isUnprompted(call: CallFacts, isNamed: IsNamed): boolean {
  const { session, consequence, operations } = call;
  const hasDoubtfulContent = session.history.flagged.length > 0 || session.unseen !== undefined;
  if (hasDoubtfulContent || consequence === 'critical') return false;
  if (hasCopiedArgument(call) || isToolNamed(call)) return false;
  return !operations.some((facts) => isPrompted(facts, isNamed));
}
