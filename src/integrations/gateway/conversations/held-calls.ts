import type { ToolCall } from '../../../guard/index.ts';
import { errorForLog } from '../../../monitoring/index.ts';
import { hasHeldNotice, type SessionService } from '../../../sessions/index.ts';
import { toJsonText } from '../../../util/index.ts';
import type { KeyedItem } from './history-keys.ts';

/**
 * A held call makes its session stricter, but no history shows it. So the store keeps the calls that were held in an
 * unnamed conversation, for the process that reads it next: a worker, another replica, or this one after a restart.
 */
export class HeldCalls {
  constructor(
    private readonly service: SessionService,
    private readonly minutes: number,
  ) {}

  /** `digest` is that of the request's content, and `allowed` the key of the reply's last allowed call. Never rejects. */
  async remember(calls: ToolCall[], digest: string, allowed: string | undefined): Promise<void> {
    try {
      const notes = new Map([[this.keyOf(digest, allowed), toJsonText(calls)]]);
      await this.service.state.writeCache(notes, this.minutes);
    } catch (error) {
      this.service.log(`A held call could not be added to its conversation: ${errorForLog(error)}`);
    }
  }

  /** The calls that were held in the replies that `reader` has not read. `digests` has one for each prefix of the content. */
  async findUnread(
    reader: { hasRead(key: string): boolean },
    items: KeyedItem[],
    digests: string[],
  ): Promise<Map<string, ToolCall[]>> {
    const itemKeys = new Map<string, string>();
    let contents = 0;
    for (const { key, item } of items) {
      if (item.kind === 'content') contents++;
      else if (!reader.hasRead(key) && (item.kind === 'call' || hasHeldNotice(item.text)))
        itemKeys.set(this.keyOf(digests[contents], item.kind === 'call' ? key : undefined), key);
    }
    if (itemKeys.size === 0) return new Map();
    const notes = await this.service.state.readCache([...itemKeys.keys()], this.minutes);
    return new Map([...notes].map(([note, calls]) => [itemKeys.get(note) ?? '', JSON.parse(calls)]));
  }

  private keyOf(digest: string | undefined, allowed = 'none'): string {
    return this.service.digest(`held after ${digest} with ${allowed}`);
  }
}
