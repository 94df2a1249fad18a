import type { Ruling } from '../core/trace.ts';
import { closedTiers } from '../guard/correct/health.ts';
import type { Decision } from '../guard/types.ts';

/** How a session's level of degradation changed with a call, if it did. */
export function degradationBetween(from: number, to: number): Ruling['degradation'] {
  return from === to ? undefined : { from, to, closed: [...closedTiers(to)] };
}

/** A decision, as a trace holds it. */
export function rulingOf(decision: Decision, degradation: Ruling['degradation']): Ruling {
  const { verdict, layer, rule, reason, evidence, rollback, shadowVerdict, exceptions } = decision;
  return { verdict, layer, rule, reason, evidence, rollback, shadowVerdict, exceptions, degradation };
}
