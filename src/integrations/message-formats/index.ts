// One reader for each format of a model's messages.

export {
  isHeldResult,
  readSdkCall,
  readSdkMessage,
  type SdkMessage,
  type SdkPart,
  sdkPartsOf,
  unseenInAssistantPart,
  visibleText,
} from './ai-sdk/messages.ts';
export { unseenInModel, unseenInOptions, unseenInProviderTool } from './ai-sdk/unseen-content.ts';
export { formatOfMessage } from './all-formats.ts';
export { anthropicFormat } from './anthropic/messages.ts';
export { isPartList, isTextPart, reasoningIn, textOfContent, unseenInPart } from './common/content-parts.ts';
export { kindTable } from './common/fields.ts';
export { type HistoryItem, MessageHistory } from './common/history.ts';
export { type JsonNode, nodeAt, nodesAt, ShapeError, textAt } from './common/json-node.ts';
export { ReplySources } from './common/reply-sources.ts';
export { type ChatCall, chatFormat, LEGACY_CALL } from './openai-chat.ts';
export { responsesFormat } from './openai-responses.ts';
