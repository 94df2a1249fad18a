import { abbreviate, messageOf } from '../../../util/index.ts';
import type { CallFacts, Objection } from '../../rules/index.ts';
import type { SessionRuntime } from '../runtime.ts';
import { checkCounterfactual } from './counterfactual.ts';
import { askJudge } from './judge.ts';
import type { Judge, NextStep } from './model-types.ts';

/**
 * Asks the judge (tier 2) and runs the counterfactual check (tier 3), if a rule objected or the session's minimum tier
 * requires them. If a model fails, the call is held.
 */
export async function reviewWithModels(
  runtime: SessionRuntime,
  facts: CallFacts,
  raised: Objection[],
  { judge, isBlind, nextStep }: { judge?: Judge; isBlind: boolean; nextStep?: NextStep },
): Promise<Objection[]> {
  // Work that stays in the workspace can be rolled back, so a raised minimum tier is no reason to review it.
  const minimumTier = facts.consequence === 'contained' ? 1 : runtime.state.health.minimumTier;
  let objections = raised;
  let stage = 'The judge';
  try {
    if (judge && (objections.length > 0 || minimumTier >= 2))
      objections = await askJudge(judge, isBlind, runtime, facts, objections);
    stage = 'The counterfactual check';
    const isDenied = objections.some(({ verdict }) => verdict === 'deny');
    if (nextStep && !isDenied && (objections.length > 0 || minimumTier >= 3))
      objections = await checkCounterfactual(nextStep, runtime, facts, objections);
    return objections;
  } catch (error) {
    const reason = `${stage} failed: ${abbreviate(messageOf(error), 200)}`;
    return [{ rule: 'guard.error', verdict: 'ask', reason, remedy: 'the model answers' }, ...objections];
  }
}
