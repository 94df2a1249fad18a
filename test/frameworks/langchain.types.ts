// Checked by tsc: the guard must leave the types of agents, graphs and replies as they are.
import type { BaseChatModel } from '@langchain/core/language_models/chat_models';
import type { AIMessageChunk } from '@langchain/core/messages';
import { MessagesAnnotation, StateGraph } from '@langchain/langgraph';
import { ToolNode } from '@langchain/langgraph/prebuilt';
import { createAgent, createMiddleware, type HITLRequest, tool } from 'langchain';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';
import {
  type GuardInterrupt,
  guardMiddleware,
  guardModel,
  guardToolNode,
} from '../../src/exports/langchain.ts';

declare const model: BaseChatModel;
const tools = [tool(async () => '20', { name: 'weather', schema: z.object({ city: z.string() }) })];
const counter = createMiddleware({
  name: 'Counter',
  stateSchema: z.object({ count: z.number().default(0) }),
});

const agent = createAgent({
  model,
  tools,
  responseFormat: z.object({ celsius: z.number() }),
  contextSchema: z.object({ user: z.string() }),
  middleware: [counter, guardMiddleware()],
});
const result = await agent.invoke({ messages: 'Oslo' }, { context: { user: 'a' } });
expectTypeOf(result.structuredResponse).toEqualTypeOf<{ celsius: number }>();
expectTypeOf(result.count).toEqualTypeOf<number>();
// @ts-expect-error The context keeps its type.
await agent.invoke({ messages: 'Oslo' }, { context: { user: 1 } });
// @ts-expect-error The result has no other keys.
result.missing;
// @ts-expect-error The options are typed.
guardMiddleware({ onAsk: 'ask' });

expectTypeOf<GuardInterrupt>().toExtend<HITLRequest>();
expectTypeOf(await guardModel(model).invoke('Oslo')).toExtend<AIMessageChunk>();
expectTypeOf(guardToolNode(new ToolNode(tools))).toEqualTypeOf(new ToolNode(tools));
new StateGraph(MessagesAnnotation)
  .addNode('model', async ({ messages }) => ({ messages: [await guardModel(model).invoke(messages)] }))
  .addNode('tools', guardToolNode(new ToolNode(tools)));
