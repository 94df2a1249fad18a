import { closedTiers } from '../guard/index.ts';
import type { RecordedDecision } from './records.ts';
import type { Ruling } from './trace.ts';

/** How a session's level of degradation changed with a call, if it did. */
export function degradationBetween(from: number, to: number): Ruling['degradation'] {
  return from === to ? undefined : { from, to, closed: [...closedTiers(to)] };
}

/** A decision, as a trace holds it. */
export function rulingOf(decision: RecordedDecision, degradation: Ruling['degradation']): Ruling {
  const {
    verdict,
    layer,
    rule,
    reason,
    objections,
    consequence,
    evidence,
    rollback,
    shadowVerdict,
    exceptions,
  } = decision;
  return {
    verdict,
    layer,
    rule,
    reason,
    objections,
    consequence,
    evidence,
    rollback,
    shadowVerdict,
    exceptions,
    degradation,
  };
}
