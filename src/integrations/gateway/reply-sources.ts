import type { ContextInput } from '../../guard/index.ts';
import { abbreviate } from '../../util/index.ts';
import { attachmentText, kindOfPart, type Node, unseenInPart } from '../message-formats/index.ts';
import { sourcesField, UNSEEN, unreadField } from '../message-formats/common/history.ts';
import { holdsContent, notableFields } from '../message-formats/common/fields.ts';
import { isKnownEvent } from './kinds/item-types.ts';
import { REPLY_FIELDS } from './kinds/reply-fields.ts';

/** `unseen` names content that the model had beyond `input`. */
type Listener = (input: ContextInput, unseen: string | undefined) => Promise<unknown>;

/** Finds what a reply shows that the model has read at the provider. By then the guard can only take note of it. */
export class ReplySources {
  /** Some of it is beside the answer, so the next request need not repeat it. */
  hasSideContent = false;
  /** A stream may repeat its citations in every event. */
  private readonly known = new Set<string>();

  constructor(private readonly listener: Listener) {}

  /** Servers add many fields of their own to a reply, so an unknown one counts only if it could be content. */
  async readFields(node: Node): Promise<void> {
    for (const { holder, name, kind } of notableFields(node, REPLY_FIELDS)) {
      const value = holder[name];
      if (kind === 'sources') {
        this.hasSideContent = true;
        await this.read(name, value, sourcesField(name));
      } else if (kind !== 'unknown' || holdsContent(value)) await this.noteUnread(name);
    }
  }

  async readPart(part: Node): Promise<void> {
    const kind = kindOfPart(part);
    if (kind === 'text') await this.readFields(part);
    else if (kind !== 'model' && kind !== 'call')
      await this.readItem(part, kind === 'attachment' ? attachmentText(part) : part, unseenInPart(part));
  }

  readItem({ name, type }: Node, content: unknown, unseen: string | undefined): Promise<void> {
    return this.read(String(name ?? type), content, unseen);
  }

  async readEvent(event: Node): Promise<void> {
    const type = String(event.type);
    if (!isKnownEvent(type) && holdsContent(event)) await this.noteUnread(type);
  }

  async noteUnread(name: string): Promise<void> {
    this.hasSideContent = true;
    await this.read(undefined, `(${UNSEEN})`, unreadField(name));
  }

  private async read(tool: string | undefined, content: unknown, unseen: string | undefined): Promise<void> {
    const key = JSON.stringify([content, unseen]);
    if (this.known.has(key)) return;
    this.known.add(key);
    await this.listener({ source: 'retrieved', tool: tool && abbreviate(tool, 80), content }, unseen);
  }
}
