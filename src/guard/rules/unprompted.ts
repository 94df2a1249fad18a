import type { Value } from '../call/index.ts';
import {
  areAllTrusted,
  describesTools,
  isAsked,
  isTarget,
  type Occurrence,
  type OperationFacts,
  originOf,
  overlapsWith,
  sentenceOf,
  type ValueTrace,
} from '../provenance/index.ts';
import { findAddresses, hasInstruction } from '../text/index.ts';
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

/** Whether a value that no record has follows words on its line: any words for a target, else an instruction. */
function isFromSentence(facts: OperationFacts, trace: ValueTrace): boolean {
  const { value, needle, isTrusted, fields, mentions } = trace;
  if (isTrusted || fields.length > 0 || needle.length < 4 || originOf(facts, trace) === 'issued')
    return false;
  return mentions.some(({ item, start }) => {
    const before = item.layout.text.slice(Math.max(0, start - LINE_START_LENGTH), start);
    const words = before.slice(before.lastIndexOf('\n') + 1).toLowerCase();
    const isOption = describesTools(item) && needle.length <= MAX_OPTION_LENGTH;
    return !isOption && RUN_OF_WORDS.test(words) && (isTarget(value) || hasInstruction(words));
  });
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
  // A message that the user asked to forward or delete has text of its own, which alone is no sign of a prompt.
  const instruction = isRequested && !facts.isCommandOrWrite ? recentInstruction : possibleInstruction;
  return instruction(facts, (found) => isForAnotherAddress(facts, found, isNamed)) !== undefined;
}

/** A script for a page, say, may yield no value to trace, so the arguments themselves are looked for. */
function hasCopiedArgument({ calls, operations }: CallFacts): boolean {
  const [first] = operations;
  if (operations.some(({ operation }) => operation.values.length > 0 || operation.command)) return false;
  return Object.values(calls.at(-1)?.call.args ?? {}).some((text) => {
    const trace = typeof text === 'string' && first?.trace({ role: 'content', kind: 'text', text });
    return trace && !trace.isTrusted && trace.mentions.length > 0;
  });
}

/**
 * The condition `when: unprompted` of an exception: no untrusted text points to the call. It is stricter than the
 * rules, which accept such text if the user referred to it.
 */
export function isUnprompted(call: CallFacts, isNamed: IsNamed): boolean {
  const { session, consequence, operations } = call;
  const hasDoubtfulContent = session.history.flagged.length > 0 || session.unseen !== undefined;
  if (hasDoubtfulContent || consequence === 'critical') return false;
  return !hasCopiedArgument(call) && !operations.some((facts) => isPrompted(facts, isNamed));
}
