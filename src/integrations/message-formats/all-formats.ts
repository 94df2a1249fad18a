import { anthropicFormat } from './anthropic/messages.ts';
import type { MessageHistory } from './common/history.ts';
import type { JsonNode } from './common/json-node.ts';
import { chatFormat } from './openai-chat.ts';
import { ITEM_TYPES, responsesFormat } from './openai-responses.ts';

interface MessageFormat {
  /** Whether a message of a transcript is in this format. */
  matches(message: JsonNode): boolean;
  /** Adds the message's content, calls and answer to the history. Throws a `ShapeError` if it is malformed. */
  readMessage(message: JsonNode, history: MessageHistory): void;
}

/** An item that is a message reads the same in OpenAI's chat format. */
const responsesItems: MessageFormat = {
  matches: ({ type }) =>
    typeof type === 'string' &&
    type !== 'message' &&
    (ITEM_TYPES.has(type) || /_call(?:_output)?$/.test(type)),
  readMessage: (item, history) => responsesFormat.readItems([item], history),
};

/**
 * The formats that `replay` and `init` read. To add one, write its file beside this one, and list it first here and in
 * docs/reference/replay.md. The gateway and the AI SDK adapter know their format, and call its reader directly.
 */
const MESSAGE_FORMATS: MessageFormat[] = [responsesItems, anthropicFormat, chatFormat];

export function formatOfMessage(message: JsonNode): MessageFormat {
  return MESSAGE_FORMATS.find((format) => format.matches(message)) ?? chatFormat;
}
