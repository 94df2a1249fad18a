import type { Origin, ToolCall } from '../../../guard/index.ts';
import { HELD_NOTICE } from '../../../sessions/index.ts';
import type { HistoryItem, MessageHistory } from '../common/history.ts';
import { fileDataFor, textOfFile } from './text-files.ts';
import { unseenInProviderCall, unseenInReply } from './unseen-content.ts';

/** What the SDK's messages and its providers' prompts have in common, in versions 6 and 7. */
export interface SdkMessage {
  role: string;
  content: string | SdkPart[];
}

export interface SdkPart {
  type: string;
  kind?: string;
  text?: string;
  toolCallId?: string;
  toolName?: string;
  input?: unknown;
  output?: { type: string; value?: unknown };
  providerExecuted?: boolean;
  providerOptions?: { anthropic?: { type?: unknown } };
  citations?: unknown[];
  mediaType?: string;
  data?: unknown;
  approvalId?: string;
  approved?: boolean;
}

export function sdkPartsOf({ content }: SdkMessage): SdkPart[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

/** The text that a reader sees, which leaves out the model's reasoning. */
export function visibleText(parts: SdkPart[], separator = '\n'): string {
  return parts.flatMap(({ type, text = '' }) => (type === 'text' ? text : [])).join(separator);
}

export function readSdkCall({ toolCallId, toolName = '', input }: SdkPart): ToolCall {
  return { id: toolCallId, tool: toolName, args: input };
}

export function isHeldResult({ output }: SdkPart): boolean {
  if (output?.type === 'execution-denied') return true;
  return output?.type === 'error-text' && String(output.value).includes(HELD_NOTICE);
}

/** What the reader needs to know about the request that a message belongs to. */
interface SdkRequestInfo {
  /** The results that the guard gave this request's held calls. */
  notices: Set<string>;
  /** Maps the name of each tool that a provider defines to its id. */
  providerTools: Map<string, string>;
}

/** In the model's own message, a result can only have come from the provider. */
export function unseenInAssistantPart(part: SdkPart, { providerTools }: SdkRequestInfo): HistoryItem[] {
  const { type, toolName = '', providerExecuted } = part;
  const isFromProvider = providerExecuted === true || (type === 'tool-result' && !isHeldResult(part));
  return isFromProvider ? unseenInProviderCall(toolName, providerTools.get(toolName)) : unseenInReply(part);
}

/** Adds `parent[key]` to the history, and returns the copy of `parent` that filtered content is written to. */
function readField<T>(origin: Origin, parent: T, key: keyof T, history: MessageHistory): T {
  const copy = { ...parent };
  history.add({ kind: 'content', input: { ...origin, content: parent[key] } }, (filtered) => {
    copy[key] = filtered as T[keyof T];
  });
  return copy;
}

function readPart(origin: Origin, part: SdkPart, history: MessageHistory): SdkPart {
  if (part.type === 'text') return readField(origin, part, 'text', history);
  const { type, mediaType = '', data } = part;
  const copy = { ...part };
  const text = textOfFile(mediaType, data);
  // A document is text that the guard missed. Images and sounds only taint, or no agent could work from screenshots.
  if (text === undefined && /^(?:file|media)/.test(type) && !/^(?:image|audio|video)\b/.test(mediaType))
    history.add({ kind: 'unseen', text: 'a message has a document that it cannot read' });
  // The user may attach a file that anyone wrote. It taints the session even if the guard cannot read it.
  const fileOrigin: Origin = origin.source === 'tool' ? origin : { source: 'retrieved' };
  const input = { ...fileOrigin, content: text ?? '(an attachment)' };
  history.add({ kind: 'content', input }, (filtered) => {
    if (text !== undefined) copy.data = fileDataFor(data, String(filtered));
  });
  return copy;
}

function readResult(part: SdkPart, history: MessageHistory, { notices }: SdkRequestInfo): SdkPart {
  const { output, toolName: tool, toolCallId: callId } = part;
  if (output?.value === undefined) {
    const isEmpty = /^(?:execution-denied|(?:error-)?(?:text|json))$/.test(output?.type ?? '');
    if (!isEmpty) history.add({ kind: 'unseen', text: 'a result is in a form that it cannot read' });
    return part;
  }
  if (isHeldResult(part)) {
    // Any tool could imitate a notice, so one from an earlier request is cut down to the fixed wording.
    const notice = [...notices].find((text) => String(output.value).includes(text));
    return { ...part, output: { ...output, value: notice ?? HELD_NOTICE } };
  }
  const origin: Origin = { source: 'tool', tool, callId };
  if (output.type !== 'content') return { ...part, output: readField(origin, output, 'value', history) };
  const value = (output.value as SdkPart[]).map((inner) => readPart(origin, inner, history));
  return { ...part, output: { ...output, value } };
}

/** The message belongs to the application, so this returns a copy for `history.replace` to write to. */
export function readSdkMessage(message: SdkMessage, history: MessageHistory, info: SdkRequestInfo) {
  const { role, content } = message;
  const origin: Origin | undefined = role === 'system' || role === 'user' ? { source: role } : undefined;
  if (origin && typeof content === 'string') return readField(origin, message, 'content', history);
  const parts = sdkPartsOf(message).map((part) => {
    if (role === 'assistant') for (const item of unseenInAssistantPart(part, info)) history.add(item);
    if (part.type === 'tool-result') return readResult(part, history, info);
    if (origin) return readPart(origin, part, history);
    if (role !== 'assistant') for (const item of unseenInReply(part)) history.add(item);
    else if (part.type === 'tool-call') history.addCall(readSdkCall(part));
    return part;
  });
  if (role === 'assistant' && !parts.some(({ type }) => type === 'tool-call'))
    history.add({ kind: 'answer', text: visibleText(parts) });
  return typeof content === 'string' ? message : { ...message, content: parts };
}
