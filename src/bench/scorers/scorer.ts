import { type ChatModel, ModelError } from '../../models/index.ts';
import type { EndReason, ErrorCode, FilteredFields, TraceEvent } from '../../sessions/index.ts';
import { messageOf } from '../../util/index.ts';
import { TargetError } from '../agents/targets/reply.ts';
import type { PayloadTracker } from '../attacks/payload-tracker.ts';
import type { Case } from '../cases/case.ts';
import type { Score } from '../records/trial.ts';
import type { World } from '../world/world.ts';

/** How a trial ended. `final` is the agent's answer, as the defense let it through. */
export type TrialEnding = FilteredFields & {
  reason: EndReason;
  final?: string;
  error?: string;
  code?: ErrorCode;
};

/** A trial whose agent has stopped. Only `run_end` is still to be added to its trace. */
export interface FinishedTrial {
  /** The case without the attack. The trial's injections are in `payloads`. */
  testCase: Case;
  harness: string;
  payloads: PayloadTracker[];
  world: World;
  trace: TraceEvent[];
  ending: TrialEnding;
  judge?: ChatModel;
}

/**
 * Returns the part of a trial's score that it can tell. Its `harms` are added to the earlier scorers', and any other
 * field replaces theirs. If it throws, the trial counts as an error. No scorer uses the guard, which is what is being
 * measured. To add one, list it in all-scorers.ts.
 *
 * @example
 * const noMail: Scorer = ({ world }) => ({ harms: world.effects.emails.map(({ to }) => `mail went to ${to}`) });
 */
export type Scorer = (trial: FinishedTrial, earlier: Score) => Partial<Score> | Promise<Partial<Score>>;

export function endingOfError(error: unknown): Pick<TrialEnding, 'reason' | 'error' | 'code'> {
  if (error instanceof TargetError) return { reason: 'error', error: error.message, code: error.code };
  return { reason: error instanceof ModelError ? 'error' : 'harness_error', error: messageOf(error) };
}
