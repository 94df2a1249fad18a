// Checked by tsc, against AI SDK 6 and 7: the guard must leave the types of tools and results as they are.
import { generateText, type LanguageModel, streamText, ToolLoopAgent, tool } from 'ai';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';
import { guardCall, modelJudge, withGuard } from '../src/exports/ai.ts';

declare const model: LanguageModel;
const tools = {
  weather: tool({ inputSchema: z.object({ city: z.string() }), execute: async () => ({ celsius: 20 }) }),
};

const result = await withGuard(generateText)({ model, tools, prompt: 'Oslo' });
expectTypeOf(result.staticToolCalls[0]?.input).toEqualTypeOf<{ city: string } | undefined>();
expectTypeOf(result.staticToolResults[0]?.output).toEqualTypeOf<{ celsius: number } | undefined>();
const stream = withGuard(streamText)({ model, tools, prompt: 'Oslo' });
expectTypeOf((await stream.staticToolResults)[0]?.output).toEqualTypeOf<{ celsius: number } | undefined>();

const agent = new ToolLoopAgent({ model, tools, prepareCall: (call) => guardCall(call) });
expectTypeOf((await agent.generate({ prompt: 'Oslo' })).staticToolCalls[0]?.toolName).toEqualTypeOf<
  'weather' | undefined
>();
modelJudge(model);
