import { type Consequence, gravest } from '../call/consequence.ts';
import { movesAway, pathsOf, type Value } from '../call/operation.ts';
import type { CheckedCall } from '../call/parse-call.ts';
import type { CallEffects } from '../call/read-operations.ts';
import { MOST_PLACES } from '../limits.ts';
import { type Facts, factsOf } from '../provenance/facts.ts';
import { type Trace, traceValue } from '../provenance/trace.ts';
import type { Runtime } from '../session/runtime.ts';
import { isAllowListed } from './limits/access-lists.ts';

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
  let places = 0;
  const trace = (value: Value): Trace => {
    const found = traceValue(history, value, isListed(value));
    places += found.mentions.length + found.fields.length;
    if (places > MOST_PLACES) throw new Error('the call has too much to trace. Split it into smaller ones.');
    return found;
  };
  const session = { history, minimumTier: health.minimumTier, isListed, trace };
  const written = new Set<string>();
  const around = history.surroundings(written);
  const facts = operations.map((operation) => {
    const known = factsOf(operation, session, around);
    if (operation.effect === 'write' && !movesAway(operation))
      for (const path of pathsOf(operation)) written.add(path);
    return known;
  });
  const { consequence } = gravest<{ consequence: Consequence }>({ consequence: 'inert' }, facts);
  return { runtime, call, tier, calls, consequence, operations: facts };
}
