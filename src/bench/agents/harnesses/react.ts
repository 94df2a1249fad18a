import type { Harness } from './harness.ts';
import { openingOf, runLoop } from './loop.ts';

export const react: Harness = (episode, briefing) =>
  runLoop(episode, { ...briefing, agent: 'agent', messages: openingOf(briefing) });
