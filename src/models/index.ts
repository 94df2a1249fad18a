export {
  type Call,
  type ChatModel,
  type ChatRequest,
  type Message,
  ModelError,
  type Reply,
  type ToolSpec,
  type Usage,
} from './chat.ts';
export { modelClassifier, modelJudge } from './judges/ai-sdk.ts';
export { type AskJson, askJsonOf, readJsonAnswer } from './judges/ask-json.ts';
export { callJudge } from './judges/call-judge.ts';
export { type ClassifierOptions, loadClassifier } from './judges/classifier.ts';
export { openModel } from './open-model.ts';
export { priceSchema } from './price.ts';
export { costOf, findPricing, readPrices } from './pricing.ts';
export { checkAddressFromFile, checkOneProvider } from './providers/api-keys.ts';
export {
  addressOf,
  addressVariables,
  givenAddress,
  type ModelServer,
  parseModelId,
  providerOf,
} from './providers/providers.ts';
export { parseArguments, parseReplyJson, trailingJson } from './reply-json.ts';
export { parametersOf } from './text-calls/calls-in-text.ts';
export { isTruncated, type PromptSize, wordsIn } from './truncation.ts';
