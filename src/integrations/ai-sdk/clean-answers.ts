import { LRUCache } from 'lru-cache';
import { type Guard, settingsOf } from '../../guard/index.ts';
import { type Message, textsOf } from '../message-formats/ai-sdk/messages.ts';

const MOST_ANSWERS = 50_000;
const byGuard = new WeakMap<Guard, LRUCache<string, true>>();

/** Answers that a guard saw a model give before it had read anything untrusted. One that is forgotten is untrusted. */
export class CleanAnswers {
  private readonly guard: Guard;
  private readonly scope: string | undefined;
  private readonly known: LRUCache<string, true>;

  constructor(guard: Guard, scope: string | undefined) {
    this.guard = guard;
    this.scope = scope;
    this.known = byGuard.get(guard) ?? new LRUCache({ max: MOST_ANSWERS });
    byGuard.set(guard, this.known);
  }

  add(before: Message[], answer: string): void {
    this.known.set(this.keyOf(before, answer), true);
  }

  has(before: Message[], answer: string): boolean {
    return this.known.get(this.keyOf(before, answer)) === true;
  }

  /** The same words may have come from an outsider in another conversation. */
  private keyOf(before: Message[], answer: string): string {
    return settingsOf(this.guard).signer.sign('answer', [
      this.scope,
      textsOf(before, ['user']),
      answer.trim(),
    ]);
  }
}
