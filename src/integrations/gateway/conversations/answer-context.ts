import { hasHeldNotice, type SessionService } from '../../../sessions/index.ts';
import type { KeyedItem } from './history-keys.ts';

/** What an answer may draw on: a tool result of its own turn, one of any turn, or other untrusted content. */
const SOURCES = ['own', 'earlier', 'attached'] as const;
type AnswerSource = (typeof SOURCES)[number];

/** A shorter answer, such as "Done.", or one with a notice could come from any conversation. */
const MIN_DISTINCTIVE_LENGTH = 40;

/**
 * Tracks what a history holds so far. A client may drop tool results and keep the answer that was based on them, so the
 * store keeps a digest of each such answer, by which any process can recognise it.
 */
export class AnswerContext {
  /** The model's answer since the user's latest message. */
  answer = '';
  /** Whether the model has answered or made a call. */
  hasReply = false;
  private questionKey = '';
  private readonly sources = new Set<AnswerSource>();

  constructor(
    private readonly service: SessionService,
    private readonly caller: string,
  ) {}

  add({ key, item }: KeyedItem): void {
    const source = item.kind === 'content' ? item.input.source : undefined;
    this.hasReply ||= source === undefined;
    if (item.kind === 'answer') this.answer = item.text;
    else if (source === 'tool') this.sources.add('own').add('earlier');
    else if (source === 'retrieved') this.sources.add('attached');
    else if (source === 'user') {
      this.answer = '';
      this.questionKey = key;
      this.sources.delete('own');
    }
  }

  /** The digest to store for a new answer. Content outside the messages can be dropped just as a tool result can. */
  digestOf(answer: string, hasContentOutsideMessages: boolean): string | undefined {
    const source = hasContentOutsideMessages ? 'own' : SOURCES.find((name) => this.sources.has(name));
    return source && this.digest(source, answer);
  }

  /** Whether this answer was based on untrusted content that the history no longer has. */
  async hasLostSource(answer: string): Promise<boolean> {
    for (const source of SOURCES.filter((name) => !this.sources.has(name)))
      if (await this.service.journal.hasDigest(this.digest(source, answer))) return true;
    return false;
  }

  private digest(source: AnswerSource, answer: string): string {
    const text = answer.trim();
    // The count at the end of a key changes when a client drops earlier messages.
    const isCommon = text.length < MIN_DISTINCTIVE_LENGTH || hasHeldNotice(text);
    const question = isCommon ? this.questionKey.split(' ')[0] : '';
    return this.service.digest(`${this.caller} ${source} ${question} ${text}`);
  }
}
