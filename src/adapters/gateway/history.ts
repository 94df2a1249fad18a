import { isRecord } from '../../core/json.ts';
import type { ContextInput, Origin, ToolCall, ToolDefinition } from '../../guard/types.ts';
import { groupBlocks } from '../group-blocks.ts';
import { type Node, nodesAt, ShapeError, textAt } from '../wire-node.ts';

export type Step =
  | { kind: 'content'; input: ContextInput; replace?: (content: unknown) => void }
  | { kind: 'call'; call: ToolCall }
  | { kind: 'answer'; text: string };

export interface OfferedTool {
  definition: ToolDefinition;
  replace(shown: ToolDefinition): void;
}

const TEXT_PART = /^(?:(?:input|output)_)?text$/;
const MEDIA_PART = /image|audio|video|file|screenshot|upload/;

function isTextPart(part: Node): boolean {
  return typeof part.text === 'string' && TEXT_PART.test(String(part.type ?? 'text'));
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
  /** History that is kept elsewhere, and tools that the provider runs. */
  readonly unguarded: string[] = [];
  /** The request is no longer as the client sent it. */
  isChanged = false;

  addTool(tool: Node, schemaKey: string): void {
    const definition = {
      name: textAt(tool, 'name'),
      description: textAt(tool, 'description') || undefined,
      inputSchema: tool[schemaKey],
    };
    const replace = ({ description, inputSchema }: ToolDefinition): void => {
      Object.assign(tool, { description, [schemaKey]: inputSchema });
    };
    this.tools.push({ definition, replace });
  }

  addCall(call: ToolCall): void {
    this.steps.push({ kind: 'call', call });
  }

  addAnswer(text: string): void {
    if (text.trim() !== '') this.steps.push({ kind: 'answer', text });
  }

  /** Content that the model reads, but that is not the gateway's to change. */
  addFixed(input: ContextInput): void {
    this.steps.push({ kind: 'content', input });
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

  addResult(callId: unknown, holder: Node, key: string, name?: unknown): void {
    const id = callId === undefined || callId === null ? undefined : String(callId);
    const step = this.steps.findLast((each) => each.kind === 'call' && each.call.id === id);
    const given = typeof name === 'string' ? name : undefined;
    const tool = step?.kind === 'call' && id !== undefined ? step.call.tool : given;
    this.addContent({ source: 'tool', tool, callId: id }, holder, key);
  }

  private addContent(origin: Origin, holder: Node, key: string): void {
    const parts = holder[key];
    if (!isPartList(parts)) {
      const replace = (content: unknown): void => void Object.assign(holder, { [key]: content });
      this.steps.push({ kind: 'content', input: { ...origin, content: parts ?? '' }, replace });
      return;
    }
    const texts = parts.filter(isTextPart);
    for (const part of parts) if (!isTextPart(part)) this.addPart(origin, part);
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
    const origin: Origin = message.source === 'tool' ? message : { source: 'retrieved' };
    const type = String(part.type);
    const source = isRecord(part.source) ? part.source : {};
    if (type === 'tool_result' && message.source !== 'tool')
      this.addResult(part.tool_use_id, part, 'content');
    else if (type === 'search_result') this.addContent(origin, part, 'content');
    else if (type === 'document' && source.type === 'text') this.addContent(origin, source, 'data');
    else if (type === 'document' && source.type === 'content') this.addContent(origin, source, 'content');
    // The guard cannot read an image or a file, but the model can, so it still taints the session.
    else if (type === 'document' || MEDIA_PART.test(type))
      this.addFixed({ ...origin, content: '(an attachment)' });
    else {
      const replace = (shown: unknown): void => {
        for (const field of Object.keys(part)) delete part[field];
        Object.assign(part, isRecord(shown) ? shown : { type: 'text', text: shown });
      };
      this.steps.push({ kind: 'content', input: { ...origin, content: structuredClone(part) }, replace });
    }
    const captions = ['title', 'context'].filter(
      (field) => /^(?:document|search_result)$/.test(type) && part[field],
    );
    for (const field of captions) this.addContent(origin, part, field);
  }

  /** Notes each of these fields that the request sets, as something that the provider does out of sight. */
  noteFields(request: Node, fields: Record<string, string>): void {
    for (const [field, what] of Object.entries(fields)) {
      const value = request[field];
      const isSet = Array.isArray(value)
        ? value.length > 0
        : value !== undefined && value !== null && value !== false;
      if (isSet) this.unguarded.push(`${field}, ${what}`);
    }
  }

  noteProviderTool(type: unknown): void {
    this.unguarded.push(`${String(type).slice(0, 80)}, ${RUN_BY_PROVIDER}`);
  }
}

export const RUN_BY_PROVIDER = 'a tool that the provider runs itself';
export const KEPT_BY_PROVIDER = 'history that the provider keeps';
