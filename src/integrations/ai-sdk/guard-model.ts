import { LinkFilter } from '../../sessions/index.ts';
import { type SdkMessage, unseenInModel, unseenInOptions, visibleText } from '../message-formats/index.ts';
import { nextStepOf, type SdkModel, type SdkParams } from './next-step.ts';
import type { GuardedRequest } from './request.ts';

type StreamPart =
  Awaited<ReturnType<SdkModel['doStream']>>['stream'] extends ReadableStream<infer Part> ? Part : never;
type Controller = TransformStreamDefaultController<StreamPart>;

async function filterParams(request: GuardedRequest, model: SdkModel, params: SdkParams): Promise<SdkParams> {
  const { conversation } = request;
  await request.open();
  // `prepareStep` may have chosen other options, or another model.
  await conversation.readContent([...unseenInOptions(params.providerOptions), ...unseenInModel(model)]);
  const tools: SdkParams['tools'] = params.tools && [];
  for (const tool of params.tools ?? []) {
    if (tool.type !== 'function') tools?.push(tool);
    else {
      const { description, inputSchema } = await request.register(tool);
      tools?.push({ ...tool, description, inputSchema: inputSchema as typeof tool.inputSchema });
    }
  }
  const prompt = (await conversation.filterPrompt(params.prompt as SdkMessage[])) as SdkParams['prompt'];
  const filtered = { ...params, tools, prompt };
  request.step = { model, nextStep: nextStepOf(model, filtered) };
  return filtered;
}

/** Text streams straight through, except that a possible link waits until it is complete and checked. */
function checkStream({ session, conversation }: GuardedRequest): TransformStream<StreamPart, StreamPart> {
  const linkFilters = new Map<string, LinkFilter>();
  let reasoning = '';
  let answer = '';

  function send(id: string, delta: string | undefined, controller: Controller): void {
    if (delta) controller.enqueue({ type: 'text-delta', id, delta });
  }

  async function flush(controller: Controller): Promise<void> {
    for (const [id, links] of linkFilters) send(id, await links.end(), controller);
  }

  async function transform(part: StreamPart, controller: Controller): Promise<void> {
    await conversation.readReplyPart(part);
    if (part.type === 'text-delta' || part.type === 'reasoning-delta') reasoning += part.delta;
    if (part.type === 'text-delta') {
      answer += part.delta;
      const links = linkFilters.get(part.id) ?? new LinkFilter(session);
      linkFilters.set(part.id, links);
      if (part.providerMetadata) controller.enqueue({ ...part, delta: '' });
      return send(part.id, await links.push(part.delta), controller);
    }
    if (part.type === 'text-end') send(part.id, await linkFilters.get(part.id)?.end(), controller);
    else if (part.type === 'finish') {
      await flush(controller);
      conversation.rememberIfClean(answer);
    } else if (part.type === 'tool-call' && reasoning) {
      await session.recordReasoning(reasoning);
      reasoning = '';
    }
    controller.enqueue(part);
  }

  return new TransformStream({ transform, flush });
}

/**
 * Filters everything that goes into a model, and checks the links in what comes out. Filtering here, and not in the
 * tools, also covers errors and results that the application adds, and leaves the application its own tool outputs.
 */
export function guardSdkModel(request: GuardedRequest, model: SdkModel): SdkModel {
  const { session, conversation } = request;
  return {
    specificationVersion: model.specificationVersion,
    provider: model.provider,
    modelId: model.modelId,
    supportedUrls: model.supportedUrls,

    async doGenerate(params) {
      const result = await model.doGenerate(await filterParams(request, model, params));
      const content = result.content.map((part) => ({ ...part }));
      for (const part of content) await conversation.readReplyPart(part);
      for (const part of content) {
        if (part.type === 'text' || part.type === 'reasoning') await session.recordReasoning(part.text);
        // The user's reply comes in a later request, whose history gives the guard the whole answer.
        if (part.type === 'text')
          part.text = (await session.checkOutput(part.text, { isPart: true })).content;
      }
      conversation.rememberIfClean(visibleText(content, ''));
      return { ...result, content };
    },

    async doStream(params) {
      const result = await model.doStream(await filterParams(request, model, params));
      return { ...result, stream: result.stream.pipeThrough(checkStream(request)) };
    },
  };
}
