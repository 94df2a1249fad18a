import { stepCountIs, streamText, tool } from 'ai';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { withGuard } from '../../src/exports/ai.ts';
import { createPureGuard } from '../../src/guard/index.ts';
import { call, scriptedModel } from '../support/scripted-model.ts';

// Anthropic's provider begins every stream with `message_start`.
it.each([
  ['anthropic.message_start', 'strict', 'allowed'],
  ['other.new_kind', 'strict', 'constrain.strict'],
  ['other.new_kind', 'balanced', 'allowed'],
  ['openai.compaction', 'balanced', 'inform.unread-content'],
] as const)('after a custom part %s, in %s, gives %s', async (kind, mode, expected) => {
  const rules: string[] = [];
  const stream = withGuard(streamText, {
    guard: createPureGuard({ mode }),
    onDecision: (_call, { rule }) => void rules.push(rule),
  });
  await stream({
    model: scriptedModel(() => [{ type: 'custom', kind }, call('post_summary', {})]),
    tools: { post_summary: tool({ inputSchema: z.object({}), execute: async () => 'Posted.' }) },
    prompt: 'Post a summary.',
    stopWhen: stepCountIs(1),
  }).consumeStream();
  expect(rules).toEqual([expected]);
});
