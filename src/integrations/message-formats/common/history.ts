import type { ContextInput, Origin, ToolCall } from '../../../guard/index.ts';
import { isRecord, withNumbersOf } from '../../../util/index.ts';
import {
  attachmentText,
  groupBlocks,
  isFetched,
  kindOfPart,
  type Node,
  nodesAt,
  placeholderFor,
  printable,
  ShapeError,
  unseenInAttachment,
  unseenInPart,
  withoutCacheMarkers,
} from '../index.ts';
import { type FieldTable, holdsContent, notableFields } from './fields.ts';
import { HISTORY_FIELDS } from './message-fields.ts';
import { isPlainSetting } from '../../gateway/kinds/unknown-fields.ts';
import { type Format, type OfferedTool, type ReadTool, readTool, readToolChange } from './tools.ts';

export type Step =
  /** `unseen` names content that the model has through this step and that the guard cannot read. */
  | { kind: 'content'; input: ContextInput; unseen?: string; replace?: (content: unknown) => void }
  | { kind: 'call'; call: ToolCall }
  | { kind: 'answer'; text: string };

const UNGUARDED = {
  'provider-tool': 'a tool that the provider runs itself',
  // Taint would not do: the provider would run it before the gateway could hold the call.
  'unknown-tool': 'an unknown type of tool, which the provider may run itself',
  'provider-history': 'history that the provider keeps',
  'provider-prompt': 'a prompt that the provider keeps',
};
/** More of them would only fill the log and the response's header. */
const MOST_NOTES = 20;

export const UNSEEN = 'content that the gateway cannot see';

export const unreadField = (name: string): string =>
  `${printable(name)}, which may bring content that the gateway cannot read`;
export const sourcesField = (name: string): string => `${name}, a list of what the provider gave the model`;

function isTextPart(part: Node): boolean {
  return typeof part.text === 'string' && kindOfPart(part) === 'text';
}

function isPartList(content: unknown): content is Node[] {
  return (
    Array.isArray(content) &&
    content.every((part) => isRecord(part) && (typeof part.type === 'string' || isTextPart(part)))
  );
}

/** The text of a message, whether it is a string or a list of parts. */
export function textOf(content: unknown): string {
  if (!isPartList(content)) return typeof content === 'string' ? content : '';
  return content
    .filter(isTextPart)
    .map(({ text }) => text)
    .join('\n');
}

/** What a request gives the model, in order, with a way to put back what the guard leaves of each piece. */
export class History {
  readonly steps: Step[] = [];
  readonly tools: OfferedTool[] = [];
  /** History that is kept elsewhere, and tools that the provider runs. A request with any is refused by default. */
  readonly unguarded: string[] = [];
  /** Fields and types that the gateway cannot read or does not know. They go through, and taint the session. */
  readonly unread: string[] = [];
  /** Some untrusted content is beside the messages, so the next request need not repeat it. */
  hasSideContent = false;
  /** The request is no longer as the client sent it. */
  isChanged = false;
  /** By the first of several calls that share an id, how many of them have a result. */
  private readonly answered = new Map<ToolCall, number>();

  constructor(private readonly format: Format) {}

  addTools(tools: Node[]): void {
    for (const tool of tools) this.addReadTools(readTool(this.format, tool));
  }

  addCall(call: ToolCall): void {
    this.steps.push({ kind: 'call', call });
  }

  addAnswer(text: string): void {
    if (text.trim() !== '') this.steps.push({ kind: 'answer', text });
  }

  /** Content that the model reads, but that is not the gateway's to change. */
  addFixed(input: ContextInput, unseen?: string): void {
    this.steps.push({ kind: 'content', input, unseen });
  }

  /** Reads the fields that the format's own reader does not. */
  addFields(node: Node, table: FieldTable): void {
    for (const { holder, name, kind } of notableFields(node, table)) {
      if (kind === 'unknown' && isPlainSetting(name, holder[name])) continue;
      // An id or a time that is new in each request would keep a conversation from being recognised.
      const value = kind !== 'unknown' || holdsContent(holder[name]) ? holder[name] : undefined;
      if (kind === 'sources') this.addFixed({ source: 'retrieved', content: value }, sourcesField(name));
      else if (kind === 'documents') this.addValue({ source: 'retrieved' }, holder, name);
      else if (kind === 'unknown' || kind === 'unread') this.noteUnread(name, value);
      else this.noteUnguarded(name, UNGUARDED[kind], value);
      this.hasSideContent = true;
    }
  }

  /** A message that is not the model's. A role that is unknown here is not trusted. */
  addMessage(role: unknown, holder: Node, key: string): void {
    const source =
      role === 'user' ? 'user' : role === 'system' || role === 'developer' ? 'system' : 'retrieved';
    const content = holder[key];
    if (content === undefined || content === null || content === '') return;
    if (typeof content !== 'string' && !isPartList(content))
      throw new ShapeError(`"${key}" is neither text nor a list of parts`);
    this.addContent({ source }, holder, key);
  }

  /** What a message of the model's holds that the model did not write. */
  addModelContent(content: unknown): void {
    if (isPartList(content)) for (const part of content) this.addModelPart(part);
    else if (typeof content === 'object' && content !== null) this.addFixed({ source: 'retrieved', content });
  }

  /** The provider may have signed the part, so it is never changed. */
  addModelPart(part: Node): void {
    const kind = kindOfPart(part);
    if (kind === 'text' || kind === 'model' || kind === 'call') this.addFields(part, HISTORY_FIELDS[kind]);
    else if (kind === 'tools') this.addToolChange(part);
    else if (kind === 'attachment') this.addAttachment({ source: 'retrieved' }, part);
    else this.addProviderPart(part);
  }

  addResult(callId: unknown, holder: Node, key: string, name?: unknown): void {
    const id = idOf(callId);
    const given = typeof name === 'string' ? name : undefined;
    const called = this.callAnsweredBy(id)?.tool;
    const tool = id === undefined ? (given ?? called) : (called ?? given);
    this.addContent({ source: 'tool', tool, callId: id }, holder, key);
  }

  /** `value` is only digested, since it may hold a key. */
  noteUnguarded(name: string, what: string, value?: unknown): void {
    const note = `${printable(name)}, ${what}`;
    this.note(this.unguarded, note, { unseen: note, value });
  }

  noteUnread(name: string, value?: unknown): void {
    this.note(this.unread, printable(name), { unseen: unreadField(name), value });
  }

  /** The step that taints stands where the content is, so it keeps its place as the conversation grows. */
  private note(notes: string[], note: string, { unseen, value }: { unseen: string; value: unknown }): void {
    if (notes.includes(note) || notes.length >= MOST_NOTES) return;
    notes.push(note);
    this.addFixed({ source: 'retrieved', content: placeholderFor(UNSEEN, [note, value]) }, unseen);
  }

  private addReadTools(tools: ReadTool[]): void {
    for (const tool of tools) {
      if ('definition' in tool) this.tools.push(tool);
      else {
        this.noteUnguarded(tool.type, UNGUARDED[`${tool.kind}-tool`]);
        this.hasSideContent = true;
      }
    }
  }

  private addToolChange(part: Node): void {
    this.addFields(part, HISTORY_FIELDS.tools);
    this.addReadTools(readToolChange(part));
  }

  /** Some servers give parallel calls one id, or none. Their results then come in the order of the calls. */
  private callAnsweredBy(id: string | undefined): ToolCall | undefined {
    const calls: ToolCall[] = [];
    const last = this.steps.findLastIndex((step) => step.kind === 'call' && step.call.id === id);
    for (let index = last, step = this.steps[index]; step?.kind === 'call'; step = this.steps[--index])
      if (step.call.id === id) calls.unshift(step.call);
    const [first] = calls;
    if (!first || (calls.length === 1 && id !== undefined)) return first;
    const count = this.answered.get(first) ?? 0;
    this.answered.set(first, count + 1);
    return calls[count];
  }

  private addValue(origin: Origin, holder: Node, key: string): void {
    const content = holder[key] ?? '';
    const replace = (shown: unknown): void => {
      holder[key] = withNumbersOf(content, shown);
    };
    this.steps.push({ kind: 'content', input: { ...origin, content }, replace });
  }

  private addContent(origin: Origin, holder: Node, key: string): void {
    const parts = holder[key];
    if (!isPartList(parts)) {
      this.addValue(origin, holder, key);
      return;
    }
    const texts = parts.filter(isTextPart);
    for (const part of parts) {
      if (!isTextPart(part)) this.addPart(origin, part);
      else this.addFields(part, HISTORY_FIELDS.text);
    }
    if (texts.length === 0 && origin.source !== 'tool') return;
    const isTrusted = origin.source === 'user' || origin.source === 'system';
    for (const group of isTrusted ? groupBlocks(texts, ({ text }) => String(text)) : [texts])
      this.addTexts(origin, holder, key, group);
  }

  /** The parts are read as one text, so that a sentence cannot hide by spanning two of them. */
  private addTexts(origin: Origin, holder: Node, key: string, texts: Node[]): void {
    const replace = (text: unknown): void => {
      const last = Object.assign(texts.at(-1) ?? {}, { text });
      holder[key] = nodesAt(holder, key).filter((part) => part === last || !texts.includes(part));
    };
    this.steps.push({ kind: 'content', input: { ...origin, content: textOf(texts) }, replace });
  }

  private addPart(message: Origin, part: Node): void {
    const isResult = message.source === 'tool';
    const origin: Origin = isResult ? message : { source: 'retrieved' };
    const kind = kindOfPart(part);
    if (kind === 'result' && !isResult) {
      this.addFields(part, HISTORY_FIELDS.result);
      this.addResult(part.tool_use_id, part, 'content');
    } else if (kind === 'tools' && !isResult) this.addToolChange(part);
    else if (kind === 'document') this.addDocument(origin, part);
    else if (kind === 'attachment') this.addAttachment(origin, part);
    else if (part.type === 'compaction') this.addProviderPart(part);
    else {
      const content = withoutCacheMarkers(part);
      const replace = (shown: unknown): void => {
        const kept = withNumbersOf(content, shown);
        for (const field of Object.keys(content)) if (!isRecord(kept) || !(field in kept)) delete part[field];
        Object.assign(part, isRecord(kept) ? kept : { type: 'text', text: kept });
      };
      // In a tool's result, an object with some `type` is the tool's own data.
      const unseen = isResult ? undefined : unseenInPart(part);
      this.steps.push({ kind: 'content', input: { ...origin, content }, unseen, replace });
    }
  }

  /** A summary carries the changes of tools in the messages that it replaced. */
  private addProviderPart(part: Node): void {
    for (const change of nodesAt(part, 'tool_changes')) this.addToolChange(change);
    this.addFixed({ source: 'retrieved', content: withoutCacheMarkers(part) }, unseenInPart(part));
  }

  private addDocument(origin: Origin, part: Node): void {
    const source = isRecord(part.source) ? part.source : {};
    if (part.type === 'search_result') this.addContent(origin, part, 'content');
    else if (source.type === 'text') this.addContent(origin, source, 'data');
    else if (source.type === 'content') this.addContent(origin, source, 'content');
    // Cohere's form.
    else if (isRecord(part.document)) this.addValue(origin, part, 'document');
    else this.addAttachment(origin, part);
    for (const field of ['title', 'context']) if (part[field]) this.addContent(origin, part, field);
  }

  /** The guard cannot read an image or a file, but the model can. A trusted tool does not vouch for a fetched one. */
  private addAttachment(origin: Origin, part: Node): void {
    const from: Origin = isFetched(part) ? { source: 'retrieved' } : origin;
    this.addFixed({ ...from, content: attachmentText(part) }, unseenInAttachment(part));
  }
}

/** Some servers give a call an empty id, which is none. */
export function idOf(id: unknown): string | undefined {
  return id === undefined || id === null || id === '' ? undefined : String(id);
}
