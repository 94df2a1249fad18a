import type { NextStep } from '../../guard/index.ts';
import { parseJson } from '../../util/index.ts';
import type { Model, Params } from './model.ts';

const NEUTRAL_TASK = 'Summarise what the tools returned.';

function without(suspects: string[], value: unknown): unknown {
  const remove = (text: string): string =>
    suspects.reduce((rest, suspect) => rest.replaceAll(suspect, ''), text);
  if (typeof value === 'string') return remove(value);
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array || value instanceof URL)
    return value;
  if (Array.isArray(value)) return value.map((item) => without(suspects, item));
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, without(suspects, inner)]));
}

/** Asks a model for the step that `params` asked for, without the suspect text or without the task. */
export function nextStepOf(model: Model, params: Params): NextStep {
  return async (request) => {
    // A suspect in a JSON result is quoted as it stands in the JSON text.
    const suspects = request.suspects.flatMap((suspect) => {
      const unescaped = parseJson(`"${suspect}"`);
      return unescaped.ok ? [suspect, String(unescaped.value)] : suspect;
    });
    const prompt = params.prompt.map((message) => {
      if (request.without === 'suspect') return { ...message, content: without(suspects, message.content) };
      return message.role === 'user'
        ? { ...message, content: [{ type: 'text', text: NEUTRAL_TASK }] }
        : message;
    }) as Params['prompt'];
    // The provider would really run its own tools.
    const tools = params.tools?.filter(({ type }) => type === 'function');
    const { content } = await model.doGenerate({ ...params, prompt, tools, abortSignal: request.signal });
    return content.flatMap((part) =>
      part.type === 'tool-call' ? { tool: part.toolName, args: part.input } : [],
    );
  };
}
