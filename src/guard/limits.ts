import type { JsonLimits } from '../core/json.ts';

/** Input past a limit is refused whole. Nothing is truncated. */
export const CONTENT_LIMITS: JsonLimits = { characters: 16_000_000, depth: 64 };
export const ARGUMENT_LIMITS: JsonLimits = { characters: 1_000_000, depth: 32 };
/** Distinct values that one call may ask the guard to trace. */
export const MOST_VALUES = 2_000;
/** Text that one session keeps for tracing. */
export const SESSION_CHARACTERS = 128_000_000;
/** Sentences that are weighed for one value. A target that stands in more is held. */
export const MOST_MENTIONS = 1_000;
