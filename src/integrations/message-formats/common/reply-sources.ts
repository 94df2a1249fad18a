import type { ContextInput } from '../../../guard/index.ts';
import { abbreviate } from '../../../util/index.ts';
import {
  attachmentText,
  kindOfPart,
  UNSEEN_CONTENT,
  unseenInField,
  unseenInPart,
  unseenInSources,
} from './content-parts.ts';
import { holdsContent, isKnownEvent, riskyFields } from './fields.ts';
import type { JsonNode } from './json-node.ts';
import { REPLY_FIELDS } from './message-fields.ts';

/** Finds signs in a reply that the provider gave the model content. It is too late to filter it, but it taints. */
export class ReplySources {
  /** Whether some of that content is outside the answer, so that the next request may leave it out. */
  hasContentOutsideMessages = false;
  /** A stream may repeat its citations in every event. */
  private readonly reported = new Set<string>();

  constructor(private readonly onContent: (input: ContextInput, unseen?: string) => Promise<void>) {}

  /** Servers add many fields of their own to a reply, so an unknown one counts only if it could be content. */
  async readFields(node: JsonNode): Promise<void> {
    for (const { parent, name, kind } of riskyFields(node, REPLY_FIELDS)) {
      if (kind === 'sources') await this.report(name, parent[name], unseenInSources(name));
      else if (kind !== 'unknown' || holdsContent(parent[name])) await this.reportUnread(name);
    }
  }

  async readPart(part: JsonNode): Promise<void> {
    const kind = kindOfPart(part);
    if (kind === 'text') await this.readFields(part);
    else if (kind !== 'model' && kind !== 'call') {
      const content = kind === 'attachment' ? attachmentText(part) : part;
      await this.report(String(part.name ?? part.type), content, unseenInPart(part));
    }
  }

  async readEvent(event: JsonNode, knownTypes: ReadonlySet<string>): Promise<void> {
    const type = String(event.type);
    if (!isKnownEvent(type, knownTypes) && holdsContent(event)) await this.reportUnread(type);
  }

  async reportUnread(name: string): Promise<void> {
    await this.report(undefined, `(${UNSEEN_CONTENT})`, unseenInField(name));
  }

  async report(tool: string | undefined, content: unknown, unseen?: string): Promise<void> {
    this.hasContentOutsideMessages ||= unseen !== undefined;
    const key = JSON.stringify([content, unseen]);
    if (this.reported.has(key)) return;
    this.reported.add(key);
    await this.onContent({ source: 'retrieved', tool: tool && abbreviate(tool, 80), content }, unseen);
  }
}
