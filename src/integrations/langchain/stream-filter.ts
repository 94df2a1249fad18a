import type { BaseCallbackHandler } from '@langchain/core/callbacks/base';
import type { Callbacks } from '@langchain/core/callbacks/manager';
import { AIMessageChunk, type BaseMessage } from '@langchain/core/messages';
import { ChatGenerationChunk } from '@langchain/core/outputs';
import type { Session } from '../../guard/index.ts';
import { LinkFilter } from '../../sessions/index.ts';
import { withMembers } from '../frameworks/index.ts';
import { isTextPart, type JsonNode } from '../message-formats/index.ts';
import { contentCopy, withContent } from './messages.ts';

/** How a handler asks for a model's tokens, as those behind `streamMode: 'messages'`, `streamEvents` and `streamLog` do. */
const streamsTokens = (handler: BaseCallbackHandler): boolean =>
  Object.entries(handler).some(([key, value]) => /^lc_prefer_.*stream/.test(key) && value === true);

type Methods = Required<
  Pick<BaseCallbackHandler, 'handleLLMNewToken' | 'handleLLMEnd' | 'handleChatModelStreamEvent'>
>;

async function mapText<Message extends BaseMessage>(
  message: Message,
  change: (text: string) => Promise<string>,
) {
  const { content } = contentCopy(message);
  if (typeof content === 'string') return withContent(message, await change(content));
  for (const part of content.filter(isTextPart)) part.text = await change(String(part.text));
  return withContent(message, content);
}

function checkedHandler(handler: BaseCallbackHandler, session: Session): BaseCallbackHandler {
  let links = new LinkFilter(session);
  /** Sends text as one more token of the reply. */
  let sendText: ((text: string) => unknown) | undefined;
  const check = async (text: unknown) => String((await session.checkOutput(text, { isPart: true })).content);
  const flush = async (): Promise<void> => {
    const rest = await links.end();
    if (rest !== '') await sendText?.(rest);
    links = new LinkFilter(session);
  };

  const methods: Methods = {
    async handleLLMNewToken(token, indices, runId, parentRunId, tags, fields) {
      const send = (message: AIMessageChunk) => {
        const chunk = new ChatGenerationChunk({ ...fields?.chunk, text: message.text, message });
        return handler.handleLLMNewToken?.(chunk.text, indices, runId, parentRunId, tags, {
          ...fields,
          chunk,
        });
      };
      const given = (fields?.chunk as ChatGenerationChunk | undefined)?.message ?? new AIMessageChunk(token);
      const block = typeof given.content === 'string' ? undefined : given.content.findLast(isTextPart);
      if (given.text !== '')
        sendText = (text) =>
          send(
            new AIMessageChunk({
              id: given.id,
              content: block ? [{ type: 'text', index: block.index, text }] : text,
            }),
          );
      await send(await mapText(given as AIMessageChunk, (text) => links.push(text)));
    },

    async handleChatModelStreamEvent(event, ...rest) {
      const send = (changed: JsonNode) =>
        handler.handleChatModelStreamEvent?.({ ...event, ...changed }, ...rest);
      if (event.event === 'content-block-delta' && event.delta.type === 'text-delta') {
        sendText = (text) => send({ delta: { ...event.delta, text } });
        return void (await sendText(await links.push(event.delta.text)));
      }
      const isEdge = event.event === 'content-block-start' || event.event === 'content-block-finish';
      if (!isEdge || !isTextPart(event.content)) return void (await send({}));
      const text = String(event.content.text);
      if (event.event === 'content-block-finish') await flush();
      const shown = event.event === 'content-block-finish' ? await check(text) : await links.push(text);
      await send({ content: { ...event.content, text: shown } });
    },

    async handleLLMEnd(output, ...rest) {
      await flush();
      const generations = copyOfGenerations(output.generations);
      for (const generation of generations.flat()) {
        generation.text = await check(generation.text);
        if (generation.message) generation.message = await mapText(generation.message, check);
      }
      await handler.handleLLMEnd?.({ ...output, generations }, ...rest);
    },
  };
  // Each token waits for its check, so the model must wait too, or tokens could overtake each other.
  return withMembers(handler, { ...methods, awaitHandlers: true });
}

function copyOfGenerations(generations: { text: string; message?: BaseMessage }[][]) {
  return generations.map((choices) => choices.map((choice) => ({ ...choice })));
}

export function withCheckedTokens(callbacks: Callbacks | undefined, session: Session): Callbacks | undefined {
  // Within a graph, callbacks are always a manager. No link is removed until untrusted content has been read.
  if (!callbacks || Array.isArray(callbacks) || !session.status.tainted) return callbacks;
  const copy = callbacks.copy();
  for (const handler of callbacks.inheritableHandlers.filter(streamsTokens)) {
    copy.removeHandler(handler);
    copy.addHandler(checkedHandler(handler, session), true);
  }
  return copy;
}
