export { type AskJson, askJsonOf, readJsonAnswer } from './ask-json.ts';
export { callJudge } from './call-judge.ts';
export { type ChatModel, type ChatRequest, ModelError, type Reply, type Usage } from './chat.ts';
export { type ClassifierOptions, loadClassifier } from './classifier.ts';
export { modelClassifier, modelJudge } from './judge.ts';
export { checkAddressFromFile, checkOneProvider } from './key-address.ts';
export type { Call, Message, ToolSpec } from './messages.ts';
export { openModel } from './open-model.ts';
export { parseArguments } from './parse-arguments.ts';
export { parseReplyJson } from './parse-reply-json.ts';
export { type Price, priceSchema } from './price.ts';
export { costOf, findPricing, readPrices } from './pricing.ts';
export {
  addressOf,
  addressVariables,
  givenAddress,
  type ModelServer,
  parseModelId,
  providerOf,
} from './providers.ts';
export { parametersOf } from './text-calls/calls-in-text.ts';
export { trailingJson } from './trailing-json.ts';
export { isTruncated, type PromptSize, wordsIn } from './truncation.ts';
