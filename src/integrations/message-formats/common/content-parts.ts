import { hash } from 'node:crypto';
import { findUntrustedParts } from '../../../guard/index.ts';
import { isRecord } from '../../../util/index.ts';
import { kindTable } from './fields.ts';
import type { JsonNode } from './json-node.ts';

/**
 * `model`: the model wrote it. `attachment`: the model can read it and the guard cannot. `retrieved`: the provider or
 * a tool got it from somewhere else. `tools`: it changes which tools are offered.
 */
type PartKind = 'text' | 'model' | 'call' | 'result' | 'document' | 'attachment' | 'retrieved' | 'tools';

/** OpenAI's content parts and Anthropic's blocks. They share a table, because compatible servers accept both. */
export const PART_TYPES = kindTable<PartKind>({
  text: 'text input_text output_text',
  model: `refusal thinking redacted_thinking reasoning_text summary_text fallback server_tool_use mcp_tool_use
    tool_search_tool_result incomplete_text incomplete_thinking incomplete_tool_use incomplete_server_tool_use
    incomplete_mcp_tool_use`,
  call: 'tool_use',
  result: 'tool_result',
  document: 'document search_result',
  attachment: `image image_url input_image file input_file input_audio computer_screenshot container_upload
    encrypted_content audio_url video_url document_url`,
  retrieved: `web_search_tool_result web_fetch_tool_result advisor_tool_result code_execution_tool_result
    bash_code_execution_tool_result text_editor_code_execution_tool_result mcp_tool_result mcp_tool_listing
    compaction browser_state tool_reference reference`,
  tools: 'tool_addition tool_removal',
});

/** A part of an unknown type with such a name holds bytes, which are not worth reading as text. */
const MEDIA = /image|audio|video|file|screenshot|upload/;

export function kindOfPart({ type }: JsonNode): PartKind | 'unknown' {
  const name = String(type ?? 'text');
  return PART_TYPES.get(name) ?? (MEDIA.test(name) ? 'attachment' : 'unknown');
}

export const isTextPart = (part: JsonNode): boolean =>
  typeof part.text === 'string' && kindOfPart(part) === 'text';

export function isPartList(content: unknown): content is JsonNode[] {
  const isPart = (part: unknown) => isRecord(part) && (typeof part.type === 'string' || isTextPart(part));
  return Array.isArray(content) && content.every(isPart);
}

/** The text of a message's content, which is a string or a list of parts. */
export function textOfContent(content: unknown): string {
  if (!isPartList(content)) return typeof content === 'string' ? content : '';
  return content.flatMap((part) => (isTextPart(part) ? part.text : [])).join('\n');
}

/** The reasoning in an assistant's message. Text in a message that also makes a call is reasoning, not an answer. */
export function reasoningIn({ content, reasoning_content }: JsonNode, hasCalls: boolean): string {
  const thoughts = isPartList(content) ? content.map(({ thinking }) => thinking) : [];
  const texts = [reasoning_content, ...thoughts, hasCalls && textOfContent(content)];
  const reasoning = texts.filter((text) => typeof text === 'string').join('\n');
  return reasoning.trim();
}

/**
 * Groups the text parts of a user's or a system message into the texts that the guard reads. Normally they are one text.
 * But if a client has added parts of its own, joining would hide the user's words between two of its reminders. A part
 * with no closing tag, such as a heading above pasted files, stays together with the parts after it.
 */
export function groupTextParts(parts: JsonNode[]): JsonNode[][] {
  const texts = parts.map(({ text }) => String(text));
  if (texts.every((text) => findUntrustedParts(text).length === 0)) return parts.length > 0 ? [parts] : [];
  const open = texts.findIndex((text) =>
    findUntrustedParts(`${text}\n`).some(({ end }) => end > text.length),
  );
  if (open < 0) return parts.map((part) => [part]);
  return [...parts.slice(0, open).map((part) => [part]), parts.slice(open)];
}

/** A client moves its cache markers from one request to the next, so they must not count as content. */
export function withoutCacheMarkers(part: JsonNode): JsonNode {
  const { cache_control: _anthropic, prompt_cache_breakpoint: _openai, ...content } = part;
  return content;
}

/** Text for the guard in place of content that it cannot read. The digest tells different contents apart. */
export function placeholderFor(what: string, content: unknown): string {
  return `(${what}, ${hash('sha256', JSON.stringify(content) ?? '').slice(0, 12)})`;
}

export const attachmentText = (part: JsonNode): string =>
  placeholderFor('an attachment', withoutCacheMarkers(part));

/** Whether the provider fetches an attachment by its URL, or keeps it under an id. */
export function isFetched(attachment: JsonNode): boolean {
  return Object.entries(attachment).some(([field, value]) =>
    isRecord(value)
      ? isFetched(value)
      : typeof value === 'string' && /(?:url|file_id)$/.test(field) && !value.startsWith('data:'),
  );
}

/** Makes a name from a request or a reply safe for a header and a log. */
export function printable(name: unknown): string {
  const start = String(name).slice(0, 80);
  return start.replace(/[^\w.:@/-]/g, '_');
}

export const UNSEEN_CONTENT = 'content that the gateway cannot see';

export const unseenInField = (name: string): string =>
  `${printable(name)}, which may bring content that the gateway cannot read`;

export const unseenInSources = (name: string): string =>
  `${name}, a list of what the provider gave the model`;

/** An inline image or sound only taints the session. Otherwise no agent could work from screenshots. */
export function unseenInAttachment(part: JsonNode): string | undefined {
  if (isFetched(part)) return 'an attachment that the provider fetches or keeps';
  const isMedia = /image|audio|video|screenshot/.test(String(part.type));
  return isMedia ? undefined : 'a file that the guard cannot read';
}

/** Describes the content that a part gives the model and not the guard, if there is any. */
export function unseenInPart(part: JsonNode): string | undefined {
  const kind = kindOfPart(part);
  if (kind === 'attachment') return unseenInAttachment(part);
  if (kind === 'unknown') return `${printable(part.type)}, a part of an unknown type`;
  // A provider shows only some of what its tool gave the model, such as links without their pages.
  const isResult = kind === 'retrieved' && String(part.type).endsWith('_tool_result');
  return isResult ? `${part.type}, the result of a tool that the provider ran` : undefined;
}
