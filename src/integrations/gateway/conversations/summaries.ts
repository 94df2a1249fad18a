import { findUntrustedParts, markUntrusted } from '../../../guard/index.ts';
import type { SessionService } from '../../../sessions/index.ts';
import { distinct, replaceSpans, type Span } from '../../../util/index.ts';

/** What ends a sentence, and what a client puts around a summary: a label, a tag or quotes. */
const SENTENCE_END = /[\n<>"]|[.!?:](?![^\s<>"])|$/g;
/** A shorter sentence could come from anyone, so it counts only beside a longer one. */
const MIN_DISTINCTIVE_LENGTH = 30;
/** How long a digest is kept at first, and after its sentence has come back. */
const KEEP_MINUTES = { unused: 24 * 60, used: 30 * 24 * 60 };

type Sentence = Span & { text: string };

function sentencesIn(message: string, minLength = 1): Sentence[] {
  const sentences: Sentence[] = [];
  let start = 0;
  for (const { index: end } of message.matchAll(SENTENCE_END)) {
    const text = message.slice(start, end).trim();
    if (text.length >= minLength) sentences.push({ start, end, text });
    start = end + 1;
  }
  return sentences;
}

function withoutUntrustedParts(text: string): string {
  const cuts = findUntrustedParts(text).map((span) => ({ ...span, replacement: '' }));
  return replaceSpans(text, cuts);
}

/**
 * A client that shortens its history has the model summarise it, and sends the summary back as a user's or a system
 * message. That would give a user's authority to what the model has read. So the store keeps a digest of each
 * sentence that the model wrote in a tainted session, for one API key.
 */
export class Summaries {
  constructor(
    private readonly service: SessionService,
    private readonly caller: string,
  ) {}

  /** `trusted` is what the user and the application wrote, which stays theirs if the model repeats it. */
  async remember(answer: string, trusted: string[]): Promise<void> {
    const written = trusted.map(withoutUntrustedParts);
    const own = sentencesIn(answer).filter(({ text }) => !written.some((message) => message.includes(text)));
    if (!own.some(({ text }) => text.length >= MIN_DISTINCTIVE_LENGTH)) return;
    const notes = new Map(own.map((sentence) => [this.keyOf(sentence), '']));
    await this.service.state.writeCache(notes, KEEP_MINUTES.unused);
  }

  /** Returns the message with the part that the model wrote marked as untrusted. */
  async mark(message: string): Promise<string> {
    if ((await this.findKnown(sentencesIn(message, MIN_DISTINCTIVE_LENGTH))).length === 0) return message;
    const found = await this.findKnown(sentencesIn(message));
    const [start, end] = [found[0]?.start, found.at(-1)?.end];
    return message.slice(0, start) + markUntrusted(message.slice(start, end)) + message.slice(end);
  }

  private async findKnown(sentences: Sentence[]): Promise<Sentence[]> {
    if (sentences.length === 0) return [];
    const keys = sentences.map((sentence) => this.keyOf(sentence));
    const notes = await this.service.state.readCache(distinct(keys), KEEP_MINUTES.used);
    return sentences.filter((_sentence, index) => notes.has(keys[index] ?? ''));
  }

  private keyOf({ text }: Sentence): string {
    return this.service.digest(`${this.caller} wrote ${text}`);
  }
}
