import type { wrapLanguageModel } from 'ai';

/** A provider's model, in whichever specification the caller's `ai` uses. */
export type Model = ReturnType<typeof wrapLanguageModel>;
export type Params = Parameters<Model['doGenerate']>[0];
export type StreamPart =
  Awaited<ReturnType<Model['doStream']>>['stream'] extends ReadableStream<infer Part> ? Part : never;
