import { expect, it } from 'vitest';
import { scriptedModel } from '../support/scripted-model.ts';

it('runs the shared tests on version 7', async () => {
  expect(
    scriptedModel(() => []) instanceof
      (await import('./node_modules/ai/dist/test/index.js')).MockLanguageModelV3,
  ).toBe(true);
});
