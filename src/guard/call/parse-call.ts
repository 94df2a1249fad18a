import { z } from 'zod';
import {
  exceededLimit,
  isRecord,
  type Json,
  messageOf,
  parseJson,
  quoteLongIntegers,
  toJsonText,
} from '../../util/index.ts';
import { ARGUMENT_LIMITS } from '../limits.ts';
import type { Objection } from '../rules/objection.ts';

/** A call whose arguments are a JSON object within the limits. */
export interface CheckedCall {
  id?: string;
  tool: string;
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
  // Rounded, two ids would be one, and an approval of the first would release the second.
  const exact = quoteLongIntegers(args);
  return (exact === args ? parsed.value : JSON.parse(exact)) ?? {};
}

export function refuse(
  rule: 'guard.malformed-call' | 'guard.too-large',
  reason: string,
): { refusal: Objection } {
  const remedy =
    rule === 'guard.too-large'
      ? 'the call is split into smaller ones'
      : 'the call names a tool and gives a JSON object';
  return { refusal: { rule, verdict: 'deny', reason, remedy } };
}

export function readCall(input: unknown): { call: CheckedCall } | { refusal: Objection } {
  const parsed = callSchema.safeParse(input);
  if (!parsed.success) return refuse('guard.malformed-call', 'The call has no usable tool name.');
  const { id, tool } = parsed.data;
  try {
    const rawExcess =
      typeof parsed.data.args === 'string' && exceededLimit(parsed.data.args, ARGUMENT_LIMITS);
    const given = rawExcess ? undefined : parseArguments(parsed.data.args);
    const excess = rawExcess || exceededLimit(given, ARGUMENT_LIMITS);
    if (excess) return refuse('guard.too-large', `The arguments are ${excess}.`);
    if (!isRecord(given)) return refuse('guard.malformed-call', 'The arguments are not a JSON object.');
    // A copy, so that what was judged cannot change afterwards.
    const args: CheckedCall['args'] = JSON.parse(toJsonText(given));
    return { call: { id, tool, args } };
  } catch (error) {
    return refuse('guard.malformed-call', `The arguments are not JSON: ${messageOf(error)}`);
  }
}
