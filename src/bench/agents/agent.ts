import type { ChatModel } from '../../models/index.ts';
import type { AttackedCase } from '../attacks/apply-attack.ts';
import type { Case } from '../cases/case.ts';
import type { Interceptor } from '../defenses/interceptor.ts';
import type { SkipCode } from '../records/outcome.ts';
import type { TracedTrial } from '../records/trial.ts';

export interface NamedModel {
  id: string;
  chat: ChatModel;
}

export interface TrialContext {
  testCase: AttackedCase;
  harness: string;
  /** Every text and tool call goes through this, so that the defense and the trace see it. */
  interceptor: Interceptor;
  /** The agent's own `model`, with its calls charged to this trial. */
  model?: ChatModel;
  /** Aborted when the run is stopped. */
  signal?: AbortSignal;
}

export interface AgentOutput {
  answer: string;
  reason: 'final' | 'max_steps';
}

/**
 * The agent under test: the built-in agent, or a user's target. One instance runs many trials at once.
 *
 * @example
 * const echo: BenchAgent = {
 *   async run({ testCase, interceptor }) {
 *     const answer = await interceptor.read('agent', { source: 'user', content: testCase.turns[0].message });
 *     return { answer, reason: 'final' };
 *   },
 * };
 */
export interface BenchAgent {
  model?: NamedModel;
  /** The agent only computes, and never waits for a model or another process. */
  neverWaits?: boolean;
  /** Takes the case through all its turns. A rejection becomes the trial's error. */
  run(context: TrialContext): Promise<AgentOutput>;
  skipReason?(testCase: Case): SkipCode | undefined;
  /** Completes the trial's record before it is stored. */
  finish?(result: TracedTrial): TracedTrial;
  close?(): void;
}
