import { MockLanguageModelV3 } from 'ai/test';

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
let nextId = 0;

export const call = (toolName: string, input: object, toolCallId = `call_${nextId++}`) => ({
  type: 'tool-call',
  toolCallId,
  toolName,
  input: JSON.stringify(input),
});
export const say = (text: string) => ({ type: 'text', text });

function streamOf(content, finishReason) {
  const parts = content.flatMap((part) =>
    part.type === 'text'
      ? [
          { type: 'text-start', id: 't' },
          ...part.text.match(/.{1,3}/gs).map((delta) => ({ type: 'text-delta', id: 't', delta })),
          { type: 'text-end', id: 't' },
        ]
      : part,
  );
  return ReadableStream.from([
    { type: 'stream-start', warnings: [] },
    ...parts,
    { type: 'finish', finishReason, usage },
  ]);
}

/** A mock model that answers each prompt with `script(step, promptAsText)`, streamed or not. */
export function scriptedModel(script: (step: number, prompt: string) => object[] | undefined) {
  const prompts: string[] = [];
  const answer = ({ prompt, tools }) => {
    prompts.push(JSON.stringify({ prompt, tools }));
    const step = prompt.filter(({ role }) => role === 'assistant').length;
    const content = script(step, JSON.stringify(prompt)) ?? [say('Done.')];
    const unified = content.some(({ type }) => type === 'tool-call') ? 'tool-calls' : 'stop';
    return { content, finishReason: { unified, raw: unified }, usage, warnings: [] };
  };
  const model = new MockLanguageModelV3({
    doGenerate: async (options) => answer(options),
    async doStream(options) {
      const { content, finishReason } = answer(options);
      return { stream: streamOf(content, finishReason) };
    },
  });
  return Object.assign(model, { prompts });
}
