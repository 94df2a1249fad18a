// Calls language models, and builds judges and classifiers on them.

export {
  type ChatMessage,
  type ChatModel,
  type ModelCall,
  ModelError,
  type ModelReply,
  type ModelRequest,
  type TokenUsage,
  type ToolSpec,
} from './chat.ts';
export { modelClassifier, modelJudge } from './judges/ai-sdk.ts';
export { type AskJson, createAskJson, readJsonAnswer } from './judges/ask-json.ts';
export { createCallJudge } from './judges/call-judge.ts';
export { type ClassifierOptions, loadClassifier } from './judges/classifier.ts';
export { openModel } from './open-model.ts';
export { priceSchema } from './price.ts';
export { costOf, findPricing, readPrices } from './pricing.ts';
export { checkAddressFromFile, checkOneProvider } from './providers/api-keys.ts';
export {
  addressVariables,
  configuredAddress,
  type ModelServer,
  modelAddress,
  parseModelId,
  providerOf,
} from './providers/providers.ts';
export { parseModelArguments, parseReplyJson, trailingJson } from './reply-json.ts';
export { parametersOf } from './text-calls/calls-in-text.ts';
export { countPromptWords, isTruncated, type PromptSize } from './truncation.ts';
