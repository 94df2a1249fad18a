import { z } from 'zod';
import {
  exceededLimit,
  isRecord,
  type Json,
  type JsonLimits,
  messageOf,
  parseJson,
  quoteLongIntegers,
  toJsonText,
} from '../../util/index.ts';

export interface ToolCall {
  /** Ties the call to its result, which comes back as `callId`. */
  id?: string;
  tool: string;
  /** An object, or JSON text that holds one. */
  args?: unknown;
}

export interface ToolDefinition {
  name: string;
  description?: string;
  /** A JSON Schema for the arguments. */
  inputSchema?: unknown;
  /** As in the Model Context Protocol. */
  annotations?: { readOnlyHint?: boolean; destructiveHint?: boolean; openWorldHint?: boolean };
}

/** Arguments over these limits are rejected entirely, never truncated. */
export const ARGUMENT_LIMITS: JsonLimits = { characters: 1_000_000, depth: 32 };

/** Distinct values that one call may ask the guard to trace. */
export const MAX_CALL_VALUES = 2_000;

/** A call whose arguments are a JSON object within the limits. */
export interface CheckedCall extends ToolCall {
  args: Record<string, Json>;
}

const callSchema = z.object({
  id: z.coerce.string().optional(),
  tool: z.string().min(1).max(1000),
  args: z.unknown().optional(),
});

/** Providers send arguments as JSON text, and no text at all for a tool that takes none. */
export function parseArguments(args: unknown): unknown {
  if (typeof args !== 'string') return args ?? {};
  const parsed = parseJson(args.trim() || '{}');
  if (!parsed.ok) return args;
  // Long integers become strings. Rounding could make two ids equal, and approving one would then approve the other.
  const exact = quoteLongIntegers(args);
  return (exact === args ? parsed.value : JSON.parse(exact)) ?? {};
}

const REFUSAL_REMEDIES = {
  'guard.too-large': 'the call is split into smaller ones',
  'guard.malformed-call': 'the call names a tool and gives a JSON object',
};

export function refuseCall(rule: keyof typeof REFUSAL_REMEDIES, reason: string) {
  return { refusal: { rule, verdict: 'deny' as const, reason, remedy: REFUSAL_REMEDIES[rule] } };
}

export function readCall(input: unknown): { call: CheckedCall } | ReturnType<typeof refuseCall> {
  const parsed = callSchema.safeParse(input);
  if (!parsed.success) return refuseCall('guard.malformed-call', 'The call has no usable tool name.');
  const { id, tool, args: raw } = parsed.data;
  try {
    const rawExcess = typeof raw === 'string' && exceededLimit(raw, ARGUMENT_LIMITS);
    const given = rawExcess ? undefined : parseArguments(raw);
    const excess = rawExcess || exceededLimit(given, ARGUMENT_LIMITS);
    if (excess) return refuseCall('guard.too-large', `The arguments are ${excess}.`);
    if (!isRecord(given)) return refuseCall('guard.malformed-call', 'The arguments are not a JSON object.');
    // Copy the arguments, so that the caller cannot change them after they are checked.
    const args: CheckedCall['args'] = JSON.parse(toJsonText(given));
    return { call: { id, tool, args } };
  } catch (error) {
    return refuseCall('guard.malformed-call', `The arguments are not JSON: ${messageOf(error)}`);
  }
}
