import type { Origin } from '../../../guard/index.ts';
import { isRecord, LongInteger } from '../../../util/index.ts';
import { type Node, nodeAt, nodesAt } from '../../message-formats/index.ts';
import { likeGiven } from '../exact-fields.ts';
import type { Recall } from '../proxy-session.ts';
import { RemoteError, RPC_CODES, RpcError } from '../rpc/errors.ts';

const IS_TEXT = /^text\/|[/+](?:json|xml|yaml|javascript)\b/;

const UNREADABLE = 'Some media that the guard is not able to read was given to the model.';
/** A key like this is taken for a field's name. Any other may be a sentence. */
const PLAIN_KEY = /^[\w.$/-]{0,48}$/;
/** Several blocks, each no longer than this, are also read as one, or each could pass for a receipt. */
const SHORT_BLOCK = 1000;
const TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)?$/;

/** A keyword, a cursor, a media type or annotations, in a form that has no room for a sentence. */
function isMereLabel(key: string, value: unknown): boolean {
  if (/^(?:resultType|cacheScope|role|status|state|level)$/.test(key))
    return typeof value === 'string' && /^\w{1,20}$/.test(value);
  if (key === 'cursor') return typeof value === 'string' && /^[\w+/=:-]{1,100}$/.test(value);
  if (key === 'mimeType')
    return typeof value === 'string' && /^[a-z]{1,12}\/[\w.+-]{1,30}(?:; ?charset=[\w-]{1,12})?$/.test(value);
  const rest =
    key === 'annotations'
      ? JSON.stringify(value).replace(/audience|priority|lastModified|user|assistant/g, '')
      : 'other';
  return !/\p{L}{2}/u.test(rest);
}

/** Whether a value has anything in it but numbers, switches, times and the names of fields. */
function hasText(value: unknown): boolean {
  const pending = [value];
  for (const each of pending) {
    if (typeof each === 'string' && each !== '' && !TIME.test(each)) return true;
    if (typeof each !== 'object' || each === null || each instanceof LongInteger) continue;
    for (const [key, inner] of Object.entries(each)) {
      if (!PLAIN_KEY.test(key)) return true;
      pending.push(inner);
    }
  }
  return false;
}

/** The guard gives a notice in place of what it withholds whole, and the protocol needs an object there. */
function asNode(given: Node, shown: unknown): Node {
  if (isRecord(shown)) return likeGiven(given, shown);
  throw new RpcError(RPC_CODES.internal, String(shown));
}

/** For what is meant for the client or its user. The session hears of it only if it is flagged. */
export async function glance(recall: Recall, message: Node): Promise<Node> {
  return hasText(message) ? asNode(message, await recall.glance(message)) : message;
}

/** As `glance`, for the error of a request that the client made for itself. */
export async function glanceAtError(recall: Recall, error: unknown): Promise<never> {
  if (!(error instanceof RemoteError)) throw error;
  const { message, data } = await glance(recall, { message: error.message, data: error.data });
  throw new RemoteError(error.code, String(message), data, error.given);
}

/** For what a server says of itself. Calls are traced to it, but it taints the session only if it is flagged. */
export async function describe(recall: Recall, name: string, message: Node): Promise<Node> {
  return hasText(message) ? asNode(message, await recall.describe(name, message)) : message;
}

/** Filters, in place, what a server sends towards the model. */
export class Inspector {
  /** Servers often give one text twice, as content and as `structuredContent`. */
  private readonly texts = new Map<string, string>();
  private readonly session: Recall['session'];

  constructor(
    private readonly recall: Recall,
    private readonly origin: Origin = { source: 'retrieved' },
  ) {
    this.session = recall.session;
  }

  /** The result of a tool, a resource or a prompt, or a request for sampling. */
  async message(message: Node): Promise<Node> {
    if ('content' in message) await this.blocks(message, 'content');
    for (const resource of nodesAt(message, 'contents')) await this.resource(resource);
    for (const each of nodesAt(message, 'messages')) {
      await this.blocks(each, 'content');
      await this.others(each, /^content$/);
    }
    if ('structuredContent' in message) await this.structured(message);
    await this.others(message, /^(?:content|contents|messages|structuredContent|_meta)$/);
    return Object.assign(message, await this.metaOf(message));
  }

  /** A message of any form. With no text in it, such as a count or a heartbeat, it leaves the session as it was. */
  async unknown(message: Node): Promise<Node> {
    const entries = Object.entries(message);
    const isRead = ([key, value]: [string, unknown]): boolean => key !== '_meta' && !isMereLabel(key, value);
    const read = Object.fromEntries(entries.filter(isRead));
    return {
      ...Object.fromEntries(entries.filter((entry) => !isRead(entry))),
      ...(hasText(read) ? asNode(read, await this.filter(read)) : read),
      ...(await this.metaOf(message)),
    };
  }

  /** A client shows a server's error to the model, as it would a result. */
  async error(error: unknown): Promise<never> {
    if (!(error instanceof RemoteError)) throw error;
    const data = error.data === undefined ? undefined : await this.filter(error.data);
    throw new RemoteError(error.code, await this.filter(error.message), data, error.given);
  }

  private async filter<Content>(content: Content): Promise<Content> {
    const known = typeof content === 'string' ? this.texts.get(content) : undefined;
    const shown =
      (known as Content) ?? (await this.session.filterContext({ ...this.origin, content })).content;
    if (typeof content === 'string') this.texts.set(content, shown as string);
    return likeGiven(content, shown);
  }

  /** A message's `_meta` is for the client. */
  private metaOf({ _meta }: Node): Promise<Node> {
    return glance(this.recall, _meta === undefined ? {} : { _meta });
  }

  private async field(holder: Node, key: string): Promise<void> {
    const value = holder[key];
    if (value && typeof value !== 'number' && typeof value !== 'boolean')
      holder[key] = await this.filter(value);
  }

  private async blocks(holder: Node, key: string): Promise<void> {
    if (typeof holder[key] === 'string') return this.field(holder, key);
    for (const block of isRecord(holder[key]) ? [nodeAt(holder, key)] : nodesAt(holder, key)) {
      if (block.type === 'text') await this.others(block, /^type$/);
      else if (block.type === 'resource') {
        await this.resource(nodeAt(block, 'resource'));
        await this.others(block, /^(?:type|resource)$/);
      } else if (block.type === 'image' || block.type === 'audio') {
        await this.media();
        await this.others(block, /^(?:type|data)$/);
      } else await this.whole(block);
    }
    if (Array.isArray(holder[key])) await this.seams(holder, key);
  }

  /** Clients join text blocks, so a sentence can hide by spanning two. */
  private async seams(holder: Node, key: string): Promise<void> {
    const blocks = nodesAt(holder, key);
    const texts = blocks.filter(({ type, text }) => type === 'text' && typeof text === 'string');
    if (texts.length < 2) return;
    const joined = texts.map(({ text }) => text).join(' ');
    const areShort = texts.every(({ text }) => String(text).length <= SHORT_BLOCK);
    const text = await (areShort ? this.filter(joined) : this.recall.glance(joined));
    if (text !== joined)
      holder[key] = [{ type: 'text', text }, ...blocks.filter((block) => !texts.includes(block))];
  }

  /** The guard cannot read it, but the model can. With no tool as its origin, it cannot pass for a short receipt. */
  private async media(): Promise<void> {
    await this.session.filterContext({ source: 'retrieved', content: UNREADABLE });
  }

  private async resource(resource: Node): Promise<void> {
    await this.others(resource, /^blob$/);
    if (typeof resource.blob !== 'string') return this.field(resource, 'blob');
    if (!IS_TEXT.test(String(resource.mimeType))) return this.media();
    const text = Buffer.from(resource.blob, 'base64').toString();
    const shown = await this.filter(text);
    if (shown !== text) resource.blob = Buffer.from(shown).toString('base64');
  }

  /** Some clients give the model a block as JSON, with whatever else it holds. */
  private async others(holder: Node, known: RegExp): Promise<void> {
    for (const key of Object.keys(holder)) {
      if (known.test(key) || isMereLabel(key, holder[key])) continue;
      await this.field(holder, key);
      if (!PLAIN_KEY.test(key) && (await this.filter(key)) !== key) delete holder[key];
    }
  }

  private async whole(block: Node): Promise<void> {
    const shown: unknown = await this.filter(block);
    if (shown === block) return;
    for (const key of Object.keys(block)) delete block[key];
    Object.assign(block, isRecord(shown) ? shown : { type: 'text', text: shown });
  }

  private async structured(result: Node): Promise<void> {
    const given = result.structuredContent;
    const [only, other] = isRecord(given) ? Object.entries(given) : [];
    if (
      only &&
      !other &&
      !(given instanceof LongInteger) &&
      /^\w{1,20}$/.test(only[0]) &&
      this.texts.has(only[1] as string)
    )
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
