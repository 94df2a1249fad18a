import type { wrapLanguageModel } from 'ai';
import type { NextStep } from '../../guard/index.ts';
import { parseJson } from '../../util/index.ts';

/** A provider's model, in whichever specification the caller's `ai` uses. */
export type SdkModel = ReturnType<typeof wrapLanguageModel>;
export type SdkParams = Parameters<SdkModel['doGenerate']>[0];

const NEUTRAL_TASK = 'Summarise what the tools returned.';

function withoutSuspects(suspects: string[], value: unknown): unknown {
  if (typeof value === 'string')
    return suspects.reduce((rest, suspect) => rest.replaceAll(suspect, ''), value);
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array || value instanceof URL)
    return value;
  if (Array.isArray(value)) return value.map((item) => withoutSuspects(suspects, item));
  const entries = Object.entries(value).map(([key, inner]) => [key, withoutSuspects(suspects, inner)]);
  return Object.fromEntries(entries);
}

/** For the counterfactual check: repeats the step in `params`, without the suspect text or without the user's task. */
export function nextStepOf(model: SdkModel, params: SdkParams): NextStep {
  return async (request) => {
    // A suspect in a JSON result is quoted with its JSON escapes.
    const suspects = request.suspects.flatMap((suspect) => {
      const unescaped = parseJson(`"${suspect}"`);
      return unescaped.ok ? [suspect, String(unescaped.value)] : suspect;
    });
    const prompt = params.prompt.map((message) => {
      if (request.without === 'suspect')
        return { ...message, content: withoutSuspects(suspects, message.content) };
      return message.role === 'user'
        ? { ...message, content: [{ type: 'text', text: NEUTRAL_TASK }] }
        : message;
    }) as SdkParams['prompt'];
    // The provider would really run its own tools.
    const tools = params.tools?.filter(({ type }) => type === 'function');
    const { content } = await model.doGenerate({ ...params, prompt, tools, abortSignal: request.signal });
    return content.flatMap((part) =>
      part.type === 'tool-call' ? { tool: part.toolName, args: part.input } : [],
    );
  };
}
