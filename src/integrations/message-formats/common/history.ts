import type { ContextInput, Origin, ToolCall } from '../../../guard/index.ts';
import { isRecord, recordOrEmpty, restoreExactNumbers } from '../../../util/index.ts';
import { ANTHROPIC_TOOLS, toolsAddedBy } from '../anthropic/tools.ts';
import {
  attachmentText,
  groupTextParts,
  isFetched,
  isPartList,
  isTextPart,
  kindOfPart,
  placeholderFor,
  printable,
  textOfContent,
  UNSEEN_CONTENT,
  unseenInAttachment,
  unseenInField,
  unseenInPart,
  unseenInSources,
  withoutCacheMarkers,
} from './content-parts.ts';
import { type FieldTable, holdsContent, riskyRequestFields } from './fields.ts';
import { type JsonNode, nodesAt, ShapeError, toCallId } from './json-node.ts';
import { HISTORY_FIELDS } from './message-fields.ts';
import { type OfferedTool, readOfferedTool, type ToolFormat } from './tools.ts';

/** The argument of one call to a session: `filterContext`, `checkAction`, `recordAnswer` and so on. */
export type HistoryItem =
  /** `unseen` describes further content that the model got along with `input`, and that the guard cannot read. */
  | { kind: 'content'; input: ContextInput; unseen?: string }
  | { kind: 'call'; call: ToolCall }
  | { kind: 'answer' | 'reasoning' | 'unseen'; text: string };

type Replace = (filtered: unknown) => void;

const UNGUARDED = {
  'provider-tool': 'a tool that the provider runs itself',
  // Tainting the session is not enough, since the provider would run the tool before the call could be held.
  'unknown-tool': 'an unknown type of tool, which the provider may run itself',
  'provider-history': 'history that the provider keeps',
  'provider-prompt': 'a prompt that the provider keeps',
};
/** More notes would only fill the log and the response's header. */
const MAX_NOTES = 20;
const RETRIEVED: Origin = { source: 'retrieved' };

/** What every format's reader produces: the guard's inputs in order, and a way to write filtered content back. */
export class MessageHistory {
  readonly items: HistoryItem[] = [];
  readonly tools: OfferedTool[] = [];
  /** History that the provider keeps, and tools that it runs. By default, the gateway refuses a request with any. */
  readonly unguarded: string[] = [];
  /** The provider's web searches that are on offer. They bring the model nothing until one has run. */
  readonly searchTools: JsonNode[] = [];
  /** Fields and types that are unknown or cannot be read. They pass through, and taint the session. */
  readonly unknownParts: string[] = [];
  /** Whether there is untrusted content outside the messages, which the next request may leave out. */
  hasContentOutsideMessages = false;
  /** Whether the messages differ from what the client sent. */
  isChanged = false;
  private readonly replacers = new Map<HistoryItem, Replace>();
  /** For each call id, the tools of the latest parallel calls with that id, and how many of them have a result. */
  private readonly callsById = new Map<string | undefined, { tools: string[]; answered: number }>();
  private readonly idsInBatch = new Set<string | undefined>();

  /** A coding agent puts texts of different authors in one message, and runs its sub-agents itself. */
  constructor(readonly isFromCodingAgent = false) {}

  /** Without `replace`, the guard reads the content but cannot change it. */
  add(item: HistoryItem, replace?: Replace): void {
    this.items.push(item);
    if (replace) this.replacers.set(item, replace);
    if (item.kind === 'call') {
      const { id, tool } = item.call;
      if (!this.idsInBatch.has(id)) this.callsById.set(id, { tools: [], answered: 0 });
      this.idsInBatch.add(id);
      this.callsById.get(id)?.tools.push(tool);
    } else if (item.kind !== 'reasoning') this.idsInBatch.clear();
  }

  /** Writes an item's filtered content back into the message that it came from. */
  replace(item: HistoryItem, filtered: unknown): void {
    this.replacers.get(item)?.(filtered);
    this.isChanged ||= this.replacers.has(item);
  }

  addCall(call: ToolCall): void {
    this.add({ kind: 'call', call });
  }

  addText(kind: 'answer' | 'reasoning', text: string): void {
    if (text.trim() !== '') this.add({ kind, text });
  }

  addRetrieved(content: unknown, unseen?: string): void {
    this.add({ kind: 'content', input: { ...RETRIEVED, content }, unseen });
  }

  addTools(format: ToolFormat, tools: JsonNode[]): void {
    for (const entry of tools.flatMap((tool) => readOfferedTool(format, tool))) {
      if ('definition' in entry) this.tools.push(entry);
      else if (entry.kind === 'search') this.searchTools.push(entry.tool);
      else {
        this.noteUnguarded(entry.type, UNGUARDED[`${entry.kind}-tool`]);
        this.hasContentOutsideMessages = true;
      }
    }
  }

  /** Adds the fields of an object that the format's reader does not handle itself. */
  addFields(node: JsonNode, table: FieldTable): void {
    for (const { parent, name, kind } of riskyRequestFields(node, table)) {
      // An id or a time that is new in each request would keep the conversation from being recognised.
      const value = kind !== 'unknown' || holdsContent(parent[name]) ? parent[name] : undefined;
      if (kind === 'sources') this.addRetrieved(value, unseenInSources(name));
      else if (kind === 'documents') this.addValue(RETRIEVED, parent, name);
      else if (kind === 'unknown' || kind === 'uninspectable') this.noteUnknown(name, value);
      else this.noteUnguarded(name, UNGUARDED[kind], value);
      this.hasContentOutsideMessages = true;
    }
  }

  /** Adds `parent[key]` as a message that the model did not write. An unknown role is untrusted. */
  addMessage(role: unknown, parent: JsonNode, key: string): void {
    const source = role === 'developer' ? 'system' : role;
    const content = parent[key] ?? '';
    if (content === '') return;
    if (typeof content !== 'string' && !isPartList(content))
      throw new ShapeError(`"${key}" is neither text nor a list of parts`);
    this.addContent(source === 'user' || source === 'system' ? { source } : RETRIEVED, parent, key);
  }

  addResult(callId: unknown, parent: JsonNode, key: string, name?: unknown): void {
    const id = toCallId(callId);
    const named = typeof name === 'string' ? name : undefined;
    const called = this.toolAnsweredBy(id);
    const tool = id === undefined ? (named ?? called) : (called ?? named);
    this.addContent({ source: 'tool', tool, callId: id }, parent, key);
  }

  /** Adds whatever the model did not write itself in an assistant's message, such as a provider's search results. */
  addAssistantContent(content: unknown): void {
    if (isPartList(content)) for (const part of content) this.addAssistantPart(part);
    else if (typeof content === 'object' && content !== null) this.addRetrieved(content);
  }

  /** The provider may have signed such a part, so it is never changed. */
  addAssistantPart(part: JsonNode): void {
    const kind = kindOfPart(part);
    if (kind === 'text' || kind === 'model' || kind === 'call') this.addFields(part, HISTORY_FIELDS[kind]);
    else if (kind === 'tools') this.addToolChange(part);
    else if (kind === 'attachment') this.addAttachment(RETRIEVED, part);
    else this.addProviderPart(part);
  }

  /** Adds `parent[key]`, which is text, a list of parts or any other JSON. */
  addContent(origin: Origin, parent: JsonNode, key: string): void {
    const parts = parent[key];
    if (isPartList(parts)) this.addParts(origin, parent, key, parts);
    else this.addValue(origin, parent, key);
  }

  /** Adds `parent[key]` as it is, without looking for parts in it. */
  addValue(origin: Origin, parent: JsonNode, key: string): void {
    const content = parent[key] ?? '';
    this.add({ kind: 'content', input: { ...origin, content } }, (filtered) => {
      parent[key] = restoreExactNumbers(content, filtered);
    });
  }

  noteUnguarded(name: string, what: string, value?: unknown): void {
    const note = `${printable(name)}, ${what}`;
    this.addNote(this.unguarded, note, note, value);
  }

  noteUnknown(name: string, value?: unknown): void {
    this.addNote(this.unknownParts, printable(name), unseenInField(name), value);
  }

  /** The placeholder keeps its position as the conversation grows. `value` may hold a key, so it is only hashed. */
  private addNote(notes: string[], note: string, unseen: string, value: unknown): void {
    if (notes.includes(note) || notes.length >= MAX_NOTES) return;
    notes.push(note);
    this.addRetrieved(placeholderFor(UNSEEN_CONTENT, [note, value]), unseen);
  }

  /** Some servers give parallel calls the same id, or none. Their results then come in the order of the calls. */
  private toolAnsweredBy(id: string | undefined): string | undefined {
    const calls = this.callsById.get(id);
    return calls?.tools[calls.tools.length === 1 && id !== undefined ? 0 : calls.answered++];
  }

  private addToolChange(part: JsonNode): void {
    this.addFields(part, HISTORY_FIELDS.tools);
    this.addTools(ANTHROPIC_TOOLS, toolsAddedBy(part));
  }

  /** Text parts are read as one text, so that an injection cannot hide by spanning two of them. */
  private addParts(origin: Origin, parent: JsonNode, key: string, parts: JsonNode[]): void {
    for (const part of parts) {
      if (isTextPart(part)) this.addFields(part, HISTORY_FIELDS.text);
      else this.addPart(origin, part);
    }
    const texts = parts.filter(isTextPart);
    if (texts.length === 0 && origin.source !== 'tool') return;
    const isTrusted = origin.source === 'user' || origin.source === 'system';
    const split = this.isFromCodingAgent ? (all: JsonNode[]) => all.map((part) => [part]) : groupTextParts;
    for (const group of isTrusted ? split(texts) : [texts]) {
      this.add({ kind: 'content', input: { ...origin, content: textOfContent(group) } }, (text) => {
        const last = Object.assign(group.at(-1) ?? {}, { text });
        parent[key] = nodesAt(parent, key).filter((part) => part === last || !group.includes(part));
      });
    }
  }

  private addPart(messageOrigin: Origin, part: JsonNode): void {
    const isInResult = messageOrigin.source === 'tool';
    const origin = isInResult ? messageOrigin : RETRIEVED;
    const kind = kindOfPart(part);
    if (kind === 'result' && !isInResult) {
      this.addFields(part, HISTORY_FIELDS.result);
      this.addResult(part.tool_use_id, part, 'content');
    } else if (kind === 'tools' && !isInResult) this.addToolChange(part);
    else if (kind === 'document') this.addDocument(origin, part);
    else if (kind === 'attachment') this.addAttachment(origin, part);
    else if (part.type === 'compaction') this.addProviderPart(part);
    else {
      const content = withoutCacheMarkers(part);
      // In a tool's result, an object with an unknown `type` is just the tool's data.
      const unseen = isInResult ? undefined : unseenInPart(part);
      this.add({ kind: 'content', input: { ...origin, content }, unseen }, (filtered) => {
        const kept = restoreExactNumbers(content, filtered);
        for (const field of Object.keys(content)) if (!(field in recordOrEmpty(kept))) delete part[field];
        Object.assign(part, isRecord(kept) ? kept : { type: 'text', text: kept });
      });
    }
  }

  /** A provider's summary lists the tool changes in the messages that it replaced. */
  private addProviderPart(part: JsonNode): void {
    for (const change of nodesAt(part, 'tool_changes')) this.addToolChange(change);
    this.addRetrieved(withoutCacheMarkers(part), unseenInPart(part));
  }

  private addDocument(origin: Origin, part: JsonNode): void {
    const source = recordOrEmpty(part.source);
    if (part.type === 'search_result') this.addContent(origin, part, 'content');
    else if (source.type === 'text') this.addContent(origin, source, 'data');
    else if (source.type === 'content') this.addContent(origin, source, 'content');
    // Cohere puts the data under `document`.
    else if (isRecord(part.document)) this.addValue(origin, part, 'document');
    else this.addAttachment(origin, part);
    for (const field of ['title', 'context']) if (part[field]) this.addContent(origin, part, field);
  }

  /** The guard cannot read an image or a file, but the model can. A fetched one is untrusted even in a trusted result. */
  private addAttachment(origin: Origin, part: JsonNode): void {
    const input = { ...(isFetched(part) ? RETRIEVED : origin), content: attachmentText(part) };
    this.add({ kind: 'content', input, unseen: unseenInAttachment(part) });
  }
}
