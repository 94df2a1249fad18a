import type { ToolCall } from '../../../guard/index.ts';
import { errorForLog } from '../../../monitoring/index.ts';
import { hasHeldNotice, type SessionService } from '../../../sessions/index.ts';
import { toJsonText } from '../../../util/index.ts';
import type { KeyedItem } from './history-keys.ts';

type Reader = { hasRead(key: string): boolean };

/**
 * A held call makes its session stricter, but no history shows it. So the store keeps the calls that were held in an
 * unnamed conversation, for the process that reads it next: a worker, another replica, or this one after a restart.
 */
export class HeldCalls {
  /** The keys of each conversation's notes. Its requests renew them, since it may move hours after the call. */
  private readonly notesOf = new WeakMap<Reader, string[]>();

  constructor(
    private readonly service: SessionService,
    private readonly minutes: number,
  ) {}

  /** `digest` is that of the request's content, and `allowed` the key of the reply's last allowed call. Never rejects. */
  async remember(
    reader: Reader,
    calls: ToolCall[],
    digest: string,
    allowed: string | undefined,
  ): Promise<void> {
    const key = this.keyOf(digest, allowed);
    this.notesOf.set(reader, [...(this.notesOf.get(reader) ?? []), key]);
    try {
      await this.service.state.writeCache(new Map([[key, toJsonText(calls)]]), this.minutes);
    } catch (error) {
      this.service.log(`A held call could not be added to its conversation: ${errorForLog(error)}`);
    }
  }

  /** The calls that were held in the replies that `reader` has not read. `digests` has one for each prefix of the content. */
  async findUnread(reader: Reader, items: KeyedItem[], digests: string[]): Promise<Map<string, ToolCall[]>> {
    const itemKeys = new Map<string, string>();
    let contents = 0;
    for (const { key, item } of items) {
      if (item.kind === 'content') contents++;
      else if (!reader.hasRead(key) && (item.kind === 'call' || hasHeldNotice(item.text)))
        itemKeys.set(this.keyOf(digests[contents], item.kind === 'call' ? key : undefined), key);
    }
    const keys = [...itemKeys.keys(), ...(this.notesOf.get(reader) ?? [])];
    if (keys.length === 0) return new Map();
    const notes = await this.service.state.readCache(keys, this.minutes);
    this.notesOf.set(reader, [...notes.keys()]);
    const unread = new Map<string, ToolCall[]>();
    for (const [note, calls] of notes) {
      const key = itemKeys.get(note);
      if (key !== undefined) unread.set(key, JSON.parse(calls));
    }
    return unread;
  }

  private keyOf(digest: string | undefined, allowed = 'none'): string {
    return this.service.digest(`held after ${digest} with ${allowed}`);
  }
}
