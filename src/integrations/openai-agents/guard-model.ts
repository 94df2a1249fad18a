import type { Model, ModelProvider, ModelRequest, RunConfig, StreamEvent } from '@openai/agents';
import { LinkFilter } from '../../sessions/index.ts';
import { withMembers } from '../frameworks/index.ts';
import { currentRun, type GuardedRun } from './guarded-run.ts';

const guardedModels = new WeakMap<Model, Model>();

/** Text streams straight through, except that a possible link waits until it is complete and checked. */
async function* checkStream(
  run: GuardedRun,
  model: Model,
  request: ModelRequest,
): AsyncIterable<StreamEvent> {
  const filtered = await run.filterRequest(request);
  const links = await run.conversation.use(run.settings, ({ session }) => new LinkFilter(session));
  let last: (StreamEvent & { type: 'output_text_delta' }) | undefined;
  for await (const event of model.getStreamedResponse(filtered)) {
    const isText = event.type === 'output_text_delta';
    if (last && (event.type === 'response_done' || (isText && event.itemId !== last.itemId))) {
      const delta = await links.end();
      if (delta !== '') yield { ...last, delta };
    }
    if (event.type === 'response_done') await run.readReply(request, event.response.output);
    if (isText) last = event;
    yield isText ? { ...event, delta: await links.push(event.delta) } : event;
  }
}

/** Filters everything that goes into a model during a guarded run, and checks what comes out. */
export function guardAgentModel(model: Model): Model {
  const known = guardedModels.get(model);
  if (known) return known;
  const methods: Pick<Model, 'getResponse' | 'getStreamedResponse'> = {
    async getResponse(request) {
      const run = currentRun.getStore();
      const response = await model.getResponse(run ? await run.filterRequest(request) : request);
      await run?.readReply(request, response.output);
      return response;
    },
    getStreamedResponse(request) {
      const run = currentRun.getStore();
      return run ? checkStream(run, model, request) : model.getStreamedResponse(request);
    },
  };
  const guarded = withMembers(model, methods);
  guardedModels.set(model, guarded).set(guarded, guarded);
  return guarded;
}

/** The members of a runner's configuration that give it models, guarded. */
export function guardedModelsOf({ model, modelProvider }: Partial<RunConfig>): Partial<RunConfig> {
  const getModel = async (name?: string) =>
    guardAgentModel(await (modelProvider as ModelProvider).getModel(name));
  return {
    ...(typeof model === 'object' && { model: guardAgentModel(model) }),
    ...(modelProvider && { modelProvider: { getModel } }),
  };
}
