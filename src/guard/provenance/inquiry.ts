import type { ToolProfile } from '../tools/tier.ts';
import { isAskedFor } from './intent.ts';
import type { Ledger } from './ledger.ts';
import { type Trace, traceValue } from './trace.ts';
import type { Value } from './value.ts';

/** What is known about one call: what it does, to whom, and who asked for that. */
export interface Inquiry extends ToolProfile {
  tool: string;
  /** The names of the arguments. */
  keys: string[];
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
    keys: string[];
    profile: ToolProfile;
    values: Value[];
    caution: number;
    isVouched(value: Value): boolean;
  },
): Inquiry {
  const { tool, keys, profile, caution } = call;
  const traces = call.values.map((value) => {
    const trace = traceValue(ledger, value);
    return call.isVouched(value) ? { ...trace, isGiven: true } : trace;
  });
  return { tool, keys, ledger, traces, caution, isAsked: isAskedFor(ledger, profile, traces), ...profile };
}
