import type { ToolProfile } from '../tools/tier.ts';
import { asksFor } from '../tools/wording.ts';
import type { Ledger } from './ledger.ts';
import { type Trace, traceValue } from './trace.ts';
import type { Value } from './values.ts';

/** What is known about one call: what it does, to whom, and who asked for that. */
export interface Inquiry extends ToolProfile {
  tool: string;
  ledger: Ledger;
  traces: Trace[];
  /** The user's words, or the system prompt's, ask for this kind of action. */
  isAsked: boolean;
  /** Verify's minimum tier. At 2, flagged content vouches for nothing; at 3, no untrusted prose does. */
  caution: number;
}

export function openInquiry(
  ledger: Ledger,
  call: {
    tool: string;
    profile: ToolProfile;
    values: Value[];
    caution: number;
    isVouched(value: Value): boolean;
  },
): Inquiry {
  const { tool, profile, caution } = call;
  const { action } = profile;
  const traces = call.values.map((value) => {
    const trace = traceValue(ledger, value);
    return call.isVouched(value) ? { ...trace, isGiven: true } : trace;
  });
  // A system prompt lists all that the agent may ever do, so it counts only when it names this very tool.
  const isInRole =
    action.nouns.length > 0 &&
    ledger.role.verbs.has(action.verb) &&
    action.nouns.every((noun) => ledger.role.stems.has(noun));
  return { ...profile, tool, ledger, traces, caution, isAsked: asksFor(ledger.task, action) || isInRole };
}
