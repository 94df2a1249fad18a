import { checkStream } from './check-stream.ts';
import { type Message, saidIn } from '../message-formats/ai-sdk/messages.ts';
import type { Model, Params } from './model.ts';
import { nextStepOf } from './next-step.ts';
import type { GuardedRequest } from './request.ts';
import { unseenInModel, unseenInOptions } from '../message-formats/ai-sdk/unseen-content.ts';

async function filterParams(request: GuardedRequest, model: Model, params: Params): Promise<Params> {
  await request.open();
  // `prepareStep` may have chosen other options, or another model.
  await request.conversation.noteUnseen([
    ...unseenInOptions(params.providerOptions),
    ...unseenInModel(model),
  ]);
  const tools: Params['tools'] = params.tools && [];
  for (const tool of params.tools ?? []) {
    if (tool.type !== 'function') tools?.push(tool);
    else {
      const { name } = tool;
      const shown = await request.register({
        name,
        description: tool.description,
        inputSchema: tool.inputSchema,
      });
      tools?.push({
        ...tool,
        description: shown.description,
        inputSchema: shown.inputSchema as typeof tool.inputSchema,
      });
    }
  }
  const prompt = (await request.conversation.filterPrompt(params.prompt as Message[])) as Params['prompt'];
  const filtered = { ...params, tools, prompt };
  request.step = { model, nextStep: nextStepOf(model, filtered) };
  return filtered;
}

/**
 * Filters all that goes into a model, and checks the links in what comes out. Filtering here, and not in
 * the tools, also covers errors and results that the application adds, and leaves it its own outputs.
 */
export function guardModel(request: GuardedRequest, model: Model): Model {
  const { session } = request;
  return {
    specificationVersion: model.specificationVersion,
    provider: model.provider,
    modelId: model.modelId,
    supportedUrls: model.supportedUrls,

    async doGenerate(params) {
      const result = await model.doGenerate(await filterParams(request, model, params));
      for (const part of result.content) await request.conversation.readReplyPart(part);
      const content: typeof result.content = [];
      for (const part of result.content) {
        if (part.type === 'text' || part.type === 'reasoning') await session.recordReasoning(part.text);
        // The user's reply comes in a later request, whose history gives the guard the whole answer.
        if (part.type !== 'text') content.push(part);
        else
          content.push({ ...part, text: (await session.checkOutput(part.text, { isPart: true })).content });
      }
      request.conversation.noteReply(saidIn(content));
      return { ...result, content };
    },

    async doStream(params) {
      const result = await model.doStream(await filterParams(request, model, params));
      return { ...result, stream: result.stream.pipeThrough(checkStream(request)) };
    },
  };
}
