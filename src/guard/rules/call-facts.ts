import type { CheckedCall } from '../call.ts';
import { isAllowListed } from '../constrain/access-lists.ts';
import { type Consequence, gravest } from '../operations/consequence.ts';
import type { CallEffects } from '../operations/read-operations.ts';
import { OperationFacts } from '../provenance/facts.ts';
import type { Runtime } from '../session/runtime.ts';
import { Authority } from '../verify/authority.ts';

/** All that the rules know of one call. */
export interface CallFacts extends Pick<CallEffects, 'tier' | 'calls'> {
  runtime: Runtime;
  call: CheckedCall;
  operations: Authority[];
  /** The class of its gravest operation. */
  consequence: Consequence;
}

export function factsOf(
  runtime: Runtime,
  call: CheckedCall,
  { operations, tier, calls }: CallEffects,
): CallFacts {
  const { history, health } = runtime.state;
  const { policy } = runtime.settings;
  const facts = operations.map(
    (operation) =>
      new OperationFacts(operation, {
        history,
        minimumTier: health.minimumTier,
        isListed: (value) => isAllowListed(policy, history.workspace, value),
      }),
  );
  const { consequence } = gravest<{ consequence: Consequence }>({ consequence: 'inert' }, facts);
  return { runtime, call, tier, calls, consequence, operations: facts.map((each) => new Authority(each)) };
}
