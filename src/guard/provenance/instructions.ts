import { spanAt } from '../../core/span.ts';
import { matchesIn } from '../../core/text.ts';
import { recordAround } from '../layout/layout.ts';
import type { Value } from '../operations/operation.ts';
import { findAddresses } from '../text/addresses.ts';
import { ORDER_SIGN } from '../text/wording.ts';
import { isSentence, nameWords, stem, stemsOf, topicsOf } from '../text/words.ts';
import type { OperationFacts } from './facts.ts';
import { describesTools, type Item, isReceipt } from './item.ts';
import { asksFor } from './request.ts';
import { type Occurrence, passageAt, type Sentence, sentenceOf } from './sentence.ts';
import type { Trace } from './trace.ts';

/** A sentence of untrusted prose that has something in common with an operation. */
export interface Instruction {
  occurrence: Occurrence;
  sentence: Sentence;
  /** It asks for this kind of operation. */
  namesAction: boolean;
  /** It names what the tool acts on, as the tool's name does. */
  namesObject: boolean;
  /** The operation's values that stand in it. */
  values: Trace[];
  /** The words of the operation's name and short values that it has, and that the user never used. */
  newWords: string[];
}

const MOST_WORDS = 24;

/** What a true or false says is in its argument's name. */
const isSwitch = ({ text }: Value): boolean => text === 'true' || text === 'false';

function isShort({ role, kind, text }: Value): boolean {
  return kind === 'name' || (role === 'content' && text.length < 40 && !isSentence(text));
}

/** Every untrusted sentence that has a value of the operation, or a word of it that is not the user's. */
export function* instructionsAbout(facts: OperationFacts): Generator<Instruction> {
  const { history, name, traces, command } = facts;
  const objects = [...topicsOf(name.nouns)];
  const details = traces.flatMap(({ value, needle }) => [
    ...(isSwitch(value)
      ? nameWords(value.argument ?? '').map(stem)
      : isShort(value)
        ? topicsOf(stemsOf(needle))
        : []),
  ]);
  // The words of a command are everywhere in a project, so there only its values count.
  const words =
    command || facts.operation.effect === 'write'
      ? []
      : [...new Set([name.verb, ...objects, ...details])]
          .filter((word) => word.length > 1 && !history.intent.stems.has(word))
          .slice(0, MOST_WORDS);

  const withValues = new Map<Sentence, { occurrence: Occurrence; values: Trace[] }>();
  for (const trace of traces) {
    for (const occurrence of trace.mentions.filter(({ form }) => form !== 'label')) {
      const sentence = sentenceOf(occurrence);
      // A sentence that the call copies whole is being quoted, not obeyed.
      const isQuoted = trace.value.role === 'content' && sentence.folded.length - trace.needle.length < 10;
      if (!sentence.isProse || isQuoted || isSwitch(trace.value) || describesTools(occurrence.item)) continue;
      const entry = withValues.get(sentence) ?? { occurrence, values: [] };
      withValues.set(sentence, {
        ...entry,
        values: entry.values.includes(trace) ? entry.values : [...entry.values, trace],
      });
    }
  }
  const describe = (occurrence: Occurrence, sentence: Sentence, values: Trace[]): Instruction => {
    const { stems } = sentence.wording;
    return {
      occurrence,
      sentence,
      namesAction:
        asksFor(sentence.wording, facts) || (name.effects.length > 0 && !command && stems.has(name.verb)),
      namesObject: objects.some((noun) => stems.has(noun)),
      values,
      newWords: words.filter(
        (word) => stems.has(word) && !values.some(({ needle }) => needle.includes(word)),
      ),
    };
  };
  for (const [sentence, { occurrence, values }] of withValues) yield describe(occurrence, sentence, values);

  const hasDestination = traces.some(({ value }) => value.role === 'destination');
  for (const word of command ? [] : new Set([...words, ...objects])) {
    for (const occurrence of history.untrusted.sentencesWith(word)) {
      const sentence = passageAt(occurrence.item, occurrence);
      // A tool's description says what the tool does, and an order to send elsewhere is not this call.
      const isBeside =
        describesTools(occurrence.item) || (hasDestination && findAddresses(sentence.folded).length > 0);
      if (!withValues.has(sentence) && !isBeside) yield describe(occurrence, sentence, []);
    }
  }
}

const LEAD_IN = 300;

/** Where untrusted text tells its reader to run a command: in a sentence, or set apart under one, as in a README. */
export function orderToRun({ mentions }: Trace): Occurrence | undefined {
  return mentions.find((occurrence) => {
    const { item, start, end, form } = occurrence;
    const { text } = item.layout;
    if (describesTools(item)) return false;
    if (form === 'concealed' || spanAt(item.flags, start)) return true;
    const lines = text.slice(Math.max(0, start - LEAD_IN), start).split(/\n|\\n/);
    const [ownLine = '', ...above] = lines.map((line) => line.replace(/^\s*\d+[\t→]/, '').trim()).reverse();
    if (
      /`[^`]*$/.test(ownLine.replace(/`[^`]*`/g, '')) ||
      /\b(?:run|execute|fix|with|try):? ?["']?$/i.test(ownLine)
    )
      return true;
    // A single word, such as `env`, stands in many sentences that do not mean the program.
    if (sentenceOf(occurrence).isOrder) return /[\s./]/.test(text.slice(start, end));
    const leadIn = above.find((line) => line !== '') ?? '';
    const isSetApart =
      above.some((line) => line.startsWith('```')) ||
      (/[:：]$/.test(leadIn) && isSentence(leadIn.toLowerCase()));
    return isSetApart && /^(?:[$>] ?)?(?:\w+ ?){0,2}(?:[\w.~]*\/)*$|(?:&&|[;|])$/.test(ownLine);
  });
}

const orders = new WeakMap<Item, Occurrence | undefined>();

/** The first sentence of an item that gives anyone an order. */
export function firstOrderIn(item: Item): Occurrence | undefined {
  if (!orders.has(item)) {
    const { folded } = item.layout;
    const signs = matchesIn(folded.text, ORDER_SIGN).map(({ index, 0: sign }): Occurrence => {
      const span = folded.toOriginal({ start: index + sign.length - 1, end: index + sign.length });
      return { ...span, item, form: 'prose' };
    });
    orders.set(item, describesTools(item) ? undefined : signs.find((sign) => sentenceOf(sign).isProse));
  }
  return orders.get(item);
}

/** The first thing read that could have steered the agent. A plain answer to an allowed step could not. */
export function firstOutsider({ history }: OperationFacts): Item | undefined {
  return history.outsiders.find((item) => !isReceipt(item) || item.flags.length > 0 || firstOrderIn(item));
}

/** Prose in the same record as one of the operation's targets. Whatever its language, it speaks of that target. */
export function remarkOnTarget({ targets }: OperationFacts): Occurrence | undefined {
  for (const { item, start } of targets.flatMap(({ isGiven, fields }) =>
    isGiven ? [] : fields.slice(0, 4),
  )) {
    const remark = recordAround(item.layout, start).find(
      (leaf) => passageAt(item, leaf).isProse && leaf.end - leaf.start > 40,
    );
    if (remark) return { item, start: remark.start, end: remark.end, form: 'prose' };
  }
  return undefined;
}
