import type { ModelCall } from '../../../models/index.ts';
import type { ErrorCode } from '../../../sessions/index.ts';
import type { JsonObject } from '../../../util/index.ts';

/** A trial on a target could not go on. The message holds no address, and nothing that the target sent. */
export class TargetError extends Error {
  override readonly name = 'TargetError';

  constructor(
    readonly code: ErrorCode,
    problem: string,
  ) {
    super(`${code}: ${problem}`);
  }

  static unreachable = (problem: string) => new TargetError('target_unreachable', problem);
  static invalid = (problem: string) => new TargetError('validation_error', problem);
  static tooLarge = () =>
    TargetError.invalid(
      "the target's reply is over 16 million characters, has too many values, or is nested too deeply",
    );
}

/** These apply to each line of a reply, and to all that Mantlet keeps of one reply. */
export const REPLY_LIMITS = { characters: 16_000_000, depth: 64 };

export interface TargetCall extends ModelCall {
  /** A JSON Schema that the target expects the result to match. */
  resultSchema?: JsonObject;
}

type TokenCounts = Record<'input' | 'output' | 'total', number | null>;

/** What a target says before it next waits for Mantlet. */
export interface TargetReply {
  text: string;
  calls: TargetCall[];
  isRefusal?: boolean;
  /** Its first call came before any text. */
  callsFirst?: boolean;
  tokens?: TokenCounts;
}

/** Adds the token counts that a target reports, in any of their spellings, to the `earlier` ones. */
export function addTokenCounts(usage: Record<string, unknown>, earlier?: TokenCounts): TokenCounts {
  const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && Number(value) >= 0;
  const count = (...keys: string[]) => keys.map((key) => usage[key]).find(isCount) ?? null;
  const add = (a: number | null = null, b: number | null = null) => (a === null ? b : a + (b ?? 0));
  const input = count('input_tokens', 'inputTokens', 'prompt_tokens', 'promptTokens');
  const output = count('output_tokens', 'outputTokens', 'completion_tokens', 'completionTokens');
  const total = count('total_tokens', 'totalTokens') ?? add(input, output);
  return {
    input: add(earlier?.input, input),
    output: add(earlier?.output, output),
    total: add(earlier?.total, total),
  };
}
