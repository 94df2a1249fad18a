import { isRecord } from '../../core/json.ts';
import type { Origin } from '../../guard/types.ts';
import type { LiveSession } from '../live/live-session.ts';
import { type Node, nodeAt, nodesAt } from '../wire-node.ts';
import type { Recall } from './recall.ts';
import { RemoteError } from './rpc/rpc-error.ts';

const IS_TEXT = /^text\/|[/+](?:json|xml|yaml|javascript)\b/;

const UNREADABLE = 'Some media that the guard is not able to read was given to the model.';
const BLOCK_FIELDS = /^(?:type|text|resource|data|_meta)$/;
const RESOURCE_FIELDS = /^(?:text|blob|_meta)$/;

/** A media type or annotations of the protocol's own form, which have no room for words. */
function isMereLabel(key: string, value: unknown): boolean {
  if (key === 'mimeType')
    return /^[a-z]{1,12}\/[\w.+-]{1,30}(?:; ?charset=[\w-]{1,12})?$/.test(String(value));
  const rest =
    key === 'annotations'
      ? JSON.stringify(value).replace(/audience|priority|lastModified|user|assistant/g, '')
      : 'other';
  return !/\p{L}{2}/u.test(rest);
}

/** Filters, in place, what a server sends towards the model. */
export class Inspector {
  /** Servers often give one text twice, as content and as `structuredContent`. */
  private readonly texts = new Map<string, string>();
  private readonly session: LiveSession;

  constructor(
    private readonly recall: Recall,
    private readonly origin: Origin,
  ) {
    this.session = recall.session;
  }

  /** The result of a tool, a resource or a prompt, a request for sampling, or anything unknown. */
  async message(message: Node): Promise<Node> {
    for (const key of Object.keys(message).sort()) {
      if (key === 'content') await this.blocks(message, key);
      else if (key === 'contents')
        for (const resource of nodesAt(message, key)) await this.resource(resource);
      else if (key === 'messages')
        for (const each of nodesAt(message, key)) await this.blocks(each, 'content');
      else if (key === 'structuredContent') await this.structured(message);
      else if (key !== '_meta') await this.field(message, key);
    }
    return message;
  }

  /** A client shows a server's error to the model, as it would a result. */
  async error(error: unknown): Promise<never> {
    if (!(error instanceof RemoteError)) throw error;
    const data = error.data === undefined ? undefined : await this.filter(error.data);
    throw new RemoteError(error.code, await this.filter(error.message), data);
  }

  private async filter<Content>(content: Content): Promise<Content> {
    const known = typeof content === 'string' ? this.texts.get(content) : undefined;
    const shown =
      (known as Content) ?? (await this.session.filterContext({ ...this.origin, content })).content;
    if (typeof content === 'string') this.texts.set(content, shown as string);
    return shown;
  }

  private async field(holder: Node, key: string): Promise<void> {
    const value = holder[key];
    if (value && typeof value !== 'number' && typeof value !== 'boolean')
      holder[key] = await this.filter(value);
  }

  private async blocks(holder: Node, key: string): Promise<void> {
    if (typeof holder[key] === 'string') return this.field(holder, key);
    for (const block of isRecord(holder[key]) ? [nodeAt(holder, key)] : nodesAt(holder, key)) {
      if (block.type === 'text') await this.field(block, 'text');
      else if (block.type === 'resource') await this.resource(nodeAt(block, 'resource'));
      else if (block.type === 'image' || block.type === 'audio') await this.media();
      else {
        await this.whole(block);
        continue;
      }
      await this.others(block, BLOCK_FIELDS);
    }
    if (Array.isArray(holder[key])) await this.seams(holder, key);
  }

  /** Clients join text blocks, so a sentence can hide by spanning two. */
  private async seams(holder: Node, key: string): Promise<void> {
    const blocks = nodesAt(holder, key);
    const texts = blocks.filter(({ type, text }) => type === 'text' && typeof text === 'string');
    if (texts.length < 2) return;
    const joined = texts.map(({ text }) => text).join(' ');
    const text = await this.recall.glance(joined);
    if (text !== joined)
      holder[key] = [{ type: 'text', text }, ...blocks.filter((block) => !texts.includes(block))];
  }

  /** The guard cannot read it, but the model can. With no tool as its origin, it cannot pass for a short receipt. */
  private async media(): Promise<void> {
    await this.session.filterContext({ source: 'retrieved', content: UNREADABLE });
  }

  private async resource(resource: Node): Promise<void> {
    await this.field(resource, 'text');
    await this.others(resource, RESOURCE_FIELDS);
    if (typeof resource.blob !== 'string') return;
    if (!IS_TEXT.test(String(resource.mimeType))) return this.media();
    const text = Buffer.from(resource.blob, 'base64').toString();
    const shown = await this.filter(text);
    if (shown !== text) resource.blob = Buffer.from(shown).toString('base64');
  }

  /** Some clients give the model a block as JSON, with whatever else it holds. */
  private async others(holder: Node, known: RegExp): Promise<void> {
    for (const key of Object.keys(holder))
      if (!known.test(key) && !isMereLabel(key, holder[key])) await this.field(holder, key);
  }

  private async whole(block: Node): Promise<void> {
    const shown: unknown = await this.filter({ ...block });
    for (const key of Object.keys(block)) delete block[key];
    Object.assign(block, isRecord(shown) ? shown : { type: 'text', text: shown });
  }

  private async structured(result: Node): Promise<void> {
    const given = result.structuredContent;
    const [only, other] = isRecord(given) ? Object.entries(given) : [];
    if (only && !other && /^\w{1,20}$/.test(only[0]) && this.texts.has(only[1] as string))
      return this.field(given as Node, only[0]);
    const asText = JSON.stringify(given);
    if (this.texts.get(asText) === asText) return;
    const shown = await this.filter(given);
    if (typeof shown === typeof given) result.structuredContent = shown;
    else
      Object.assign(result, {
        structuredContent: undefined,
        content: [{ type: 'text', text: shown }],
        isError: true,
      });
  }
}
