// Checked by tsc: the guard must leave the types of agents, contexts and results as they are.
import { Agent, Runner, RunState } from '@openai/agents';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';
import type { Decision } from '../../src/exports/main.ts';
import { decisionFor, guardAgent, guardRunner } from '../../src/exports/openai-agents.ts';

const outputType = z.object({ celsius: z.number() });
const agent = new Agent<{ user: string }, typeof outputType>({ name: 'Weather', outputType });
const runner = guardRunner(new Runner());

const result = await runner.run(agent, 'Oslo', { context: { user: 'a' } });
expectTypeOf(result.finalOutput).toEqualTypeOf<{ celsius: number } | undefined>();
expectTypeOf((await runner.run(agent, 'Oslo', { stream: true })).completed).toEqualTypeOf<Promise<void>>();
expectTypeOf(guardAgent(agent)).toEqualTypeOf(agent);
new Agent({ name: 'Planner', tools: [guardAgent(new Agent({ name: 'Writer' })).asTool({})] });

const state = await RunState.fromString(agent, result.state.toString());
for (const item of state.getInterruptions())
  expectTypeOf(decisionFor(state, item)).toEqualTypeOf<Decision | undefined>();
for (const item of result.interruptions) decisionFor(result.state, item);
// @ts-expect-error The options are typed.
guardRunner(new Runner(), { onAsk: 'ask' });
