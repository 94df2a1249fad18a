import { hash } from 'node:crypto';
import { isRecord } from '../../../util/index.ts';
import type { Node } from './json-node.ts';

/** Makes a table from lists of names, one list for each kind. */
export function tableOf<Kind extends string>(lists: Partial<Record<Kind, string>>): Map<string, Kind> {
  return new Map(
    Object.entries(lists).flatMap(([kind, names]) =>
      (String(names).match(/\S+/g) ?? []).map((name) => [name, kind as Kind] as const),
    ),
  );
}

/**
 * `model`: the model wrote it. `attachment`: the model can read it and the guard cannot. `retrieved`: the provider or
 * a tool got it from somewhere else. `tools`: it changes which tools are offered.
 */
type PartKind = 'text' | 'model' | 'call' | 'result' | 'document' | 'attachment' | 'retrieved' | 'tools';

/** The parts and blocks of a message in OpenAI's and Anthropic's formats, for the gateway and for `replay`. */
export const PART_TYPES = tableOf<PartKind>({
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

/** An unknown type with such a name holds bytes, which are not worth reading as text. */
const MEDIA = /image|audio|video|file|screenshot|upload/;

export function kindOfPart({ type }: Node): PartKind | 'unknown' {
  const name = String(type ?? 'text');
  return PART_TYPES.get(name) ?? (MEDIA.test(name) ? 'attachment' : 'unknown');
}

/** A name from a request or a reply, fit for a header and a log. */
export const printable = (name: unknown): string =>
  String(name)
    .slice(0, 80)
    .replace(/[^\w.:@/-]/g, '_');

/** The provider fetches it by its address, or keeps it under an id. */
export function isFetched(attachment: Node): boolean {
  return Object.entries(attachment).some(([field, value]) =>
    isRecord(value)
      ? isFetched(value)
      : typeof value === 'string' && /(?:url|file_id)$/.test(field) && !value.startsWith('data:'),
  );
}

/**
 * Names what the model gets through this part and the guard does not, for `recordUnseen`. An image or a sound that is
 * in the message itself only taints, or no agent could work from screenshots.
 */
export function unseenInAttachment(part: Node): string | undefined {
  if (isFetched(part)) return 'an attachment that the provider fetches or keeps';
  return /image|audio|video|screenshot/.test(String(part.type))
    ? undefined
    : 'a file that the guard cannot read';
}

/** The same for any part. A provider shows only some of what its tool gave the model, such as links without pages. */
export function unseenInPart(part: Node): string | undefined {
  const kind = kindOfPart(part);
  if (kind === 'attachment') return unseenInAttachment(part);
  if (kind === 'unknown') return `${printable(part.type)}, a part of an unknown type`;
  const isResult = kind === 'retrieved' && String(part.type).endsWith('_tool_result');
  return isResult ? `${part.type}, the result of a tool that the provider ran` : undefined;
}

/** Stands for content that the guard cannot read. The digest tells one conversation's from another's. */
export function placeholderFor(what: string, content: unknown): string {
  return `(${what}, ${hash('sha256', JSON.stringify(content) ?? '').slice(0, 12)})`;
}

/** A client moves its cache markers from one request to the next, and they are no part of the content. */
export function withoutCacheMarkers(part: Node): Node {
  const { cache_control: _anthropic, prompt_cache_breakpoint: _openai, ...content } = part;
  return content;
}

export function attachmentText(part: Node): string {
  return placeholderFor('an attachment', withoutCacheMarkers(part));
}
