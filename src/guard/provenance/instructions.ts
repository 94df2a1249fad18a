import { spanAt } from '../../core/span.ts';
import { matchesIn } from '../../core/text.ts';
import type { Value } from '../operations/operation.ts';
import { findAddresses } from '../text/addresses.ts';
import { ORDER_SIGN } from '../text/wording.ts';
import { isSentence, nameWords, stem, stemsOf, topicsOf } from '../text/words.ts';
import type { OperationFacts } from './facts.ts';
import { type Item, isReceipt } from './item.ts';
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

function isShort({ role, kind, text }: Value): boolean {
  return kind === 'name' || (role === 'content' && text.length < 40 && !isSentence(text));
}

/** Every untrusted sentence that has a value of the operation, or a word of it that is not the user's. */
export function* instructionsAbout(facts: OperationFacts): Generator<Instruction> {
  const { history, name, traces, command } = facts;
  const objects = [...topicsOf(name.nouns)];
  const details = traces.flatMap(({ value, needle }) => [
    ...nameWords(value.argument ?? '').map(stem),
    ...(isShort(value) ? stemsOf(needle) : []),
  ]);
  // The words of a command are everywhere in a project, so there only its values count.
  const words =
    command || facts.operation.effect === 'write'
      ? []
      : [...new Set([name.verb, ...objects, ...topicsOf(details)])]
          .filter((word) => word.length > 1 && !history.intent.stems.has(word))
          .slice(0, MOST_WORDS);

  const withValues = new Map<Sentence, { occurrence: Occurrence; values: Trace[] }>();
  for (const trace of traces) {
    for (const occurrence of trace.mentions.filter(({ form }) => form !== 'label')) {
      const sentence = sentenceOf(occurrence);
      // A sentence that the call copies whole is being quoted, not obeyed.
      const isQuoted = trace.value.role === 'content' && sentence.folded.length - trace.needle.length < 10;
      if (!sentence.isProse || isQuoted) continue;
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
        isDescription(occurrence) || (hasDestination && findAddresses(sentence.folded).length > 0);
      if (!withValues.has(sentence) && !isBeside) yield describe(occurrence, sentence, []);
    }
  }
}

function isDescription({ item, start }: Occurrence): boolean {
  return item.origin.source === 'tool-description' && !spanAt(item.flags, start);
}

const LEAD_IN = 300;

/** Where untrusted text tells its reader to run a command: in a sentence, or set apart under one, as in a README. */
export function orderToRun({ mentions }: Trace): Occurrence | undefined {
  return mentions.find((occurrence) => {
    const { item, start, end, form } = occurrence;
    const { text } = item.layout;
    if (form === 'concealed' || spanAt(item.flags, start) || sentenceOf(occurrence).isProse) return true;
    if (text[start - 1] === '`' && text[end] === '`') return true;
    const lines = text
      .slice(Math.max(0, start - LEAD_IN), start)
      .split(/\n|\\n/)
      .map((line) => line.replace(/^\s*\d+[\t→]/, '').trim());
    const [ownLine = '', ...above] = lines.reverse();
    const leadIn = above.find((line) => line !== '') ?? '';
    return (
      /(?:\b(?:run|execute|fix|try|use|with)\b:?)$/i.test(ownLine) ||
      above.some((line) => line.startsWith('```')) ||
      (/[:：]$/.test(leadIn) && isSentence(leadIn.toLowerCase()))
    );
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
    orders.set(
      item,
      signs.find((sign) => sentenceOf(sign).isProse),
    );
  }
  return orders.get(item);
}

/** The first thing read that could have steered the agent. A plain answer to an allowed step could not. */
export function firstOutsider({ history }: OperationFacts): Item | undefined {
  return history.outsiders.find((item) => !isReceipt(item) || item.flags.length > 0 || firstOrderIn(item));
}
