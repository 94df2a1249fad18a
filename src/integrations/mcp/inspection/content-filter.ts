import type { Origin } from '../../../guard/index.ts';
import { isRecord, LongInteger, mergeExactJson, restoreExactNumbers } from '../../../util/index.ts';
import { type JsonNode, nodeAt, nodesAt } from '../../message-formats/index.ts';
import type { ProxySession } from '../proxy-session.ts';
import { RemoteError } from '../rpc/errors.ts';
import { FIELD_NAME, filterIfText, scanContent, scanForClient, splitFields } from './scan.ts';

const TEXT_MEDIA_TYPE = /^text\/|[/+](?:json|xml|yaml|javascript)\b/;
const MEDIA_NOTICE = 'Some media that the guard is not able to read was given to the model.';
/** Blocks up to this length are also filtered as one text, or each could pass for a short confirmation of a change. */
const SHORT_BLOCK_LENGTH = 1000;

/** Whether a field is a keyword, a cursor, a media type or annotations, in a form that has no room for a sentence. */
function isLabel(key: string, value: unknown): boolean {
  if (/^(?:resultType|cacheScope|role|status|state|level)$/.test(key))
    return typeof value === 'string' && /^\w{1,20}$/.test(value);
  if (key === 'cursor') return typeof value === 'string' && /^[\w+/=:-]{1,100}$/.test(value);
  if (key === 'mimeType')
    return typeof value === 'string' && /^[a-z]{1,12}\/[\w.+-]{1,30}(?:; ?charset=[\w-]{1,12})?$/.test(value);
  if (key !== 'annotations') return false;
  return !/\p{L}{2}/u.test(
    JSON.stringify(value).replace(/audience|priority|lastModified|user|assistant/g, ''),
  );
}

/** Filters, in place, one message that a server sends towards the model. */
export class ContentFilter {
  /** Texts that are already filtered. Servers often give one twice, as content and as `structuredContent`. */
  private readonly texts = new Map<string, string>();

  constructor(
    readonly session: ProxySession,
    private readonly origin: Origin = { source: 'retrieved' },
  ) {}

  /** Filters the result of a tool, a resource or a prompt, or a request for sampling. */
  async message(message: JsonNode): Promise<JsonNode> {
    if ('content' in message) await this.blocks(message);
    for (const resource of nodesAt(message, 'contents')) await this.resource(resource);
    for (const turn of nodesAt(message, 'messages')) {
      await this.blocks(turn);
      await this.otherFields(turn, /^content$/);
    }
    if ('structuredContent' in message) await this.structured(message);
    await this.otherFields(message, /^(?:content|contents|messages|structuredContent|_meta)$/);
    return Object.assign(message, await this.meta(message));
  }

  /** Filters a message of unknown form. One with no text, such as a count or a heartbeat, does not taint. */
  async unknown(message: JsonNode): Promise<JsonNode> {
    const [labels, content] = splitFields(message, (key) => key === '_meta' || isLabel(key, message[key]));
    const shown = await filterIfText(content, (fields) => this.filter(fields));
    return { ...labels, ...shown, ...(await this.meta(message)) };
  }

  /** Rethrows an error with a server's text filtered, since a client shows it to the model as it would a result. */
  async error(error: unknown): Promise<never> {
    if (!(error instanceof RemoteError)) throw error;
    const data = error.fields.data === undefined ? undefined : await this.filter(error.fields.data);
    throw new RemoteError(mergeExactJson(error.fields, { message: await this.filter(error.message), data }));
  }

  private async filter<Content>(content: Content): Promise<Content> {
    const known = typeof content === 'string' ? this.texts.get(content) : undefined;
    const shown =
      (known as Content) ?? (await this.session.filterContext({ ...this.origin, content })).content;
    if (typeof content === 'string') this.texts.set(content, shown as string);
    return restoreExactNumbers(content, shown);
  }

  /** A message's `_meta` is for the client. */
  private meta({ _meta }: JsonNode): Promise<JsonNode> {
    return scanForClient(this.session, _meta === undefined ? {} : { _meta });
  }

  private async field(parent: JsonNode, key: string): Promise<void> {
    const value = parent[key];
    if (value && typeof value !== 'number' && typeof value !== 'boolean')
      parent[key] = await this.filter(value);
  }

  private async blocks(parent: JsonNode): Promise<void> {
    if (typeof parent.content === 'string') return this.field(parent, 'content');
    for (const block of isRecord(parent.content) ? [nodeAt(parent, 'content')] : nodesAt(parent, 'content')) {
      if (block.type === 'text') await this.otherFields(block, /^type$/);
      else if (block.type === 'resource') {
        await this.resource(nodeAt(block, 'resource'));
        await this.otherFields(block, /^(?:type|resource)$/);
      } else if (block.type === 'image' || block.type === 'audio') {
        await this.media();
        await this.otherFields(block, /^(?:type|data)$/);
      } else await this.unknownBlock(block);
    }
    if (Array.isArray(parent.content)) await this.joinedBlocks(parent);
  }

  /** Clients join text blocks, so a sentence can hide by spanning two. */
  private async joinedBlocks(parent: JsonNode): Promise<void> {
    const blocks = nodesAt(parent, 'content');
    const texts = blocks.filter(({ type, text }) => type === 'text' && typeof text === 'string');
    if (texts.length < 2) return;
    const joined = texts.map(({ text }) => text).join(' ');
    const areShort = texts.every(({ text }) => String(text).length <= SHORT_BLOCK_LENGTH);
    const text = await (areShort ? this.filter(joined) : scanContent(this.session, joined));
    if (text !== joined)
      parent.content = [{ type: 'text', text }, ...blocks.filter((block) => !texts.includes(block))];
  }

  /** The model can read media that the guard cannot. The notice has no tool as its origin, so it always taints. */
  private async media(): Promise<void> {
    await this.session.filterContext({ source: 'retrieved', content: MEDIA_NOTICE });
  }

  private async resource(resource: JsonNode): Promise<void> {
    await this.otherFields(resource, /^blob$/);
    if (typeof resource.blob !== 'string') return this.field(resource, 'blob');
    if (!TEXT_MEDIA_TYPE.test(String(resource.mimeType))) return this.media();
    const text = Buffer.from(resource.blob, 'base64').toString();
    const shown = await this.filter(text);
    if (shown !== text) resource.blob = Buffer.from(shown).toString('base64');
  }

  /** Some clients give the model a block as JSON, with whatever else it holds. */
  private async otherFields(parent: JsonNode, skipped: RegExp): Promise<void> {
    for (const key of Object.keys(parent)) {
      if (skipped.test(key) || isLabel(key, parent[key])) continue;
      await this.field(parent, key);
      if (!FIELD_NAME.test(key) && (await this.filter(key)) !== key) delete parent[key];
    }
  }

  private async unknownBlock(block: JsonNode): Promise<void> {
    const shown: unknown = await this.filter(block);
    if (shown === block) return;
    for (const key of Object.keys(block)) delete block[key];
    Object.assign(block, isRecord(shown) ? shown : { type: 'text', text: shown });
  }

  private async structured(result: JsonNode): Promise<void> {
    const data = result.structuredContent;
    const entries = isRecord(data) && !(data instanceof LongInteger) ? Object.entries(data) : [];
    const [key = '', value] = (entries.length === 1 && entries[0]) || [];
    // Servers often repeat a text block here, under one key or as its parsed JSON.
    if (/^\w{1,20}$/.test(key) && this.texts.has(value as string)) return this.field(data as JsonNode, key);
    const json = JSON.stringify(data);
    if (this.texts.get(json) === json) return;
    const shown = await this.filter(data);
    const withheld = {
      structuredContent: undefined,
      content: [{ type: 'text', text: shown }],
      isError: true,
    };
    Object.assign(result, typeof shown === typeof data ? { structuredContent: shown } : withheld);
  }
}
