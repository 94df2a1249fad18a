import { AIMessage, type BaseMessage, ChatMessage, ToolMessage } from '@langchain/core/messages';
import type { ToolCall as LangChainCall } from '@langchain/core/messages/tool';
import type { ToolCall } from '../../guard/index.ts';
import { isRecord, recordOrEmpty, wordSet } from '../../util/index.ts';
import { KeyedHistory } from '../frameworks/index.ts';
import { type JsonNode, reasoningIn, textOfContent } from '../message-formats/index.ts';

/** The blocks that a model writes itself: LangChain's standard ones, and the providers' own names for them. */
const MODEL_BLOCKS =
  wordSet(`text reasoning thinking redacted_thinking reasoning_content refusal tool_call tool_call_chunk
  invalid_tool_call tool_use input_json_delta functionCall function_call custom_tool_call image audio`);

const ROLES: Record<string, string> = { human: 'user', system: 'system', developer: 'system' };

export const toGuardCall = ({ id, name, args }: LangChainCall): ToolCall => ({ id, tool: name, args });

/** A copy of the content that the guard may write to. */
export function contentCopy({ content }: BaseMessage): { content: string | JsonNode[] } {
  if (typeof content === 'string') return { content };
  return {
    content: content.map((block) =>
      isRecord(block) ? structuredClone(block) : { type: 'text', text: block },
    ),
  };
}

/** Describes how the provider gave the model content of its own, if it did. */
function providerContent({
  content,
  additional_kwargs: extra,
  response_metadata,
}: AIMessage): string | undefined {
  const blocks: JsonNode[] = typeof content === 'string' ? [] : content.filter(isRecord);
  const foreign = blocks.find(({ type = 'text' }) => !MODEL_BLOCKS.has(String(type)));
  if (foreign) return `the provider added ${String(foreign.type).slice(0, 80)} to a reply`;
  const { groundingMetadata, citations, search_results } = { ...recordOrEmpty(response_metadata), ...extra };
  const lists = [extra.tool_outputs, extra.annotations, citations, search_results];
  lists.push(...blocks.flatMap((block) => [block.annotations, block.citations]));
  const hasSources = groundingMetadata || lists.some((list) => Array.isArray(list) && list.length > 0);
  return hasSources ? 'the provider ran a tool, or gave the model a source' : undefined;
}

export function addReply(history: KeyedHistory, message: AIMessage): void {
  const { content, tool_calls: calls = [] } = message;
  const unseen = providerContent(message);
  // The provider may have signed its blocks, so they are read and never changed.
  if (unseen && typeof content !== 'string')
    for (const block of content) if (!MODEL_BLOCKS.has(block.type ?? 'text')) history.addRetrieved(block);
  if (unseen) history.add({ kind: 'unseen', text: unseen });
  history.addText('reasoning', reasoningIn({ content }, calls.length > 0));
  for (const call of calls) history.addCall(toGuardCall(call));
  if (calls.length === 0) history.addText('answer', textOfContent(content));
}

function addMessage(history: KeyedHistory, message: BaseMessage, copy: { content: unknown }): void {
  if (AIMessage.isInstance(message)) addReply(history, message);
  else if (ToolMessage.isInstance(message))
    history.addResult(message.tool_call_id, copy, 'content', message.name);
  else {
    const role = ChatMessage.isInstance(message) ? message.role : message.type;
    history.addMessage(ROLES[role] ?? role, copy, 'content');
  }
}

export function withContent<Message extends BaseMessage>(message: Message, content: unknown): Message {
  const copy = Object.assign(Object.create(Object.getPrototypeOf(message)), message, { content });
  return Object.assign(copy, { lc_kwargs: { ...message.lc_kwargs, content, contentBlocks: undefined } });
}

/** The messages belong to the application, so `filtered` gives copies, once the guard has read the history. */
export function readMessages<Message extends BaseMessage>(messages: Message[], instructions?: BaseMessage) {
  const history = new KeyedHistory();
  if (instructions) history.addInstructions(contentCopy(instructions));
  const copies = messages.map((message) => {
    const copy = contentCopy(message);
    const kind = message.additional_kwargs?.lc_source === 'summarization' ? 'summary' : undefined;
    const start = history.items.length;
    history.addFrom({ id: message.id, kind }, () => addMessage(history, message, copy));
    return { message, copy, items: history.items.slice(start) };
  });
  const filtered = (): Message[] =>
    copies.map(({ message, copy, items }) =>
      items.some((item) => history.wasReplaced(item)) ? withContent(message, copy.content) : message,
    );
  return { history, filtered };
}
