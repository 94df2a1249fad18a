import { HttpError } from '../util/http/index.ts';
import type { SessionLimits } from './session-cache.ts';

/** How much of each kind takes about as long as inspecting `maxStepSize` characters, as multiples of that. */
const MULTIPLES = {
  /** New text, which is inspected, redacted and stored. */
  content: 1,
  /** A session's encrypted changes, which must be applied to a copy. */
  stored: 3,
  /** A request to the gateway, most of which has been read before and is only parsed and hashed. */
  history: 8,
  /** The text of a session in memory, which a check may search. */
  session: 32,
};

type Limits = Pick<SessionLimits, 'maxStepSize'> | undefined;

/** The request would keep others waiting, so a worker must take it. It has changed nothing yet. */
export class TooMuchWork extends HttpError {
  constructor() {
    super(503, 'worker_needed', 'This request is too large for the process that got it.', 'Try again.');
  }
}

export function maxSizeOf(kind: keyof typeof MULTIPLES, limits: Limits): number {
  return (limits?.maxStepSize ?? Number.POSITIVE_INFINITY) * MULTIPLES[kind];
}

export function requireSmall(kind: keyof typeof MULTIPLES, size: number, limits: Limits): void {
  if (size > maxSizeOf(kind, limits)) throw new TooMuchWork();
}
