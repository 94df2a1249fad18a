import type { JsonLimits } from '../util/index.ts';

/** Input past a limit is refused whole. Nothing is truncated. */
export const CONTENT_LIMITS: JsonLimits = { characters: 16_000_000, depth: 64 };
export const ARGUMENT_LIMITS: JsonLimits = { characters: 1_000_000, depth: 32 };
/** Distinct values that one call may ask the guard to trace. */
export const MOST_VALUES = 2_000;
/** Places in a session at which the values of one call may stand. */
export const MOST_PLACES = 200_000;
/** Text that one session keeps for tracing. No model's context holds a quarter of it, so past it the oldest half goes. */
export const SESSION_CHARACTERS = 128_000_000;
