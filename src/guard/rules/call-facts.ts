import type { CheckedCall } from '../call.ts';
import { isAllowListed } from '../constrain/access-lists.ts';
import { type Consequence, gravest } from '../operations/consequence.ts';
import type { Value } from '../operations/operation.ts';
import type { CallEffects } from '../operations/read-operations.ts';
import { type Facts, factsOf } from '../provenance/facts.ts';
import type { Runtime } from '../session/runtime.ts';

/** All that the rules know of one call. */
export interface CallFacts extends Pick<CallEffects, 'tier' | 'calls'> {
  runtime: Runtime;
  call: CheckedCall;
  operations: Facts[];
  /** The class of its gravest operation. */
  consequence: Consequence;
}

export function callFactsOf(
  runtime: Runtime,
  call: CheckedCall,
  { operations, tier, calls }: CallEffects,
): CallFacts {
  const { history, health } = runtime.state;
  const isListed = (value: Value): boolean =>
    isAllowListed(runtime.settings.policy, history.workspace, value);
  const facts = operations.map((operation) =>
    factsOf(operation, { history, minimumTier: health.minimumTier, isListed }),
  );
  const { consequence } = gravest<{ consequence: Consequence }>({ consequence: 'inert' }, facts);
  return { runtime, call, tier, calls, consequence, operations: facts };
}
