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
export {
  ANTHROPIC_EVENTS,
  anthropicFormat,
  isCallBlock,
  readAnthropicRequest,
  readCallBlock,
} from './anthropic/messages.ts';
export {
  attachmentText,
  kindOfPart,
  textOfContent,
  UNSEEN_CONTENT,
  unseenInField,
  unseenInPart,
  unseenInSources,
} from './common/content-parts.ts';
export { holdsContent, isKnownEvent, riskyFields } from './common/fields.ts';
export { type HistoryItem, MessageHistory } from './common/history.ts';
export { asNode, type Node, nodeAt, nodesAt, ShapeError, textAt } from './common/json-node.ts';
export { REPLY_FIELDS } from './common/message-fields.ts';
export {
  type ChatCall,
  chatCallsIn,
  chatFormat,
  LEGACY_CALL,
  readChatCall,
  readChatRequest,
} from './openai-chat.ts';
export {
  ITEM_TYPES,
  isCallItem,
  kindOfItem,
  RESPONSES_EVENTS,
  RESPONSES_FIELDS,
  RESPONSES_TOOLS,
  readCallItem,
  readProviderItem,
  readResponseItems,
} from './openai-responses.ts';
export { formatOfMessage } from './registry.ts';
