import type { ArgumentOrigin, Decision, Finding, Source } from '../guard/index.ts';
import type { JsonObject } from '../util/index.ts';

// These are the lines of trace.jsonl, so their fields are named as in that file.

/** `span` refers to the text before any change. The bench's defenses give no `excerpt`. */
export type TraceFinding = Omit<Finding, 'excerpt'>;

/** A decision as a trace holds it. A baseline defense, or an earlier release, gives only some of its fields. */
export interface Ruling
  extends Pick<Decision, 'verdict' | 'reason'>,
    Partial<Omit<Decision, 'verdict' | 'reason' | 'rule'>> {
  rule: string;
  /** Where each value came from. Only a live call that was held, or would have been, has it. */
  origins?: ArgumentOrigin[];
  /** A checkpoint was taken just before the call. */
  checkpoint?: true;
  /** The call changed the session's degradation level (0 to 4), after which these risk tiers are `closed`. */
  degradation?: { from: number; to: number; closed: string[] };
}

/** A text after the defense has read it. `original` is present only if the defense changed it. */
export interface FilteredFields {
  original?: string;
  findings?: TraceFinding[];
  policy_ms: number;
}

/**
 * `filtered`: the provider's content filter blocked the agent's model. `error`: a model or a target failed.
 * `policy_error`: the defense did. `harness_error`: the bench did.
 */
export type EndReason = 'final' | 'max_steps' | 'filtered' | 'error' | 'policy_error' | 'harness_error';

/** Why a trial on a target could not continue. docs/reference/targets.md defines each. */
export const ERROR_CODES = [
  'target_unreachable',
  'provider_exhausted',
  'validation_error',
  'case_timeout',
  'evaluation_error',
  'cancelled',
] as const;
export type ErrorCode = (typeof ERROR_CODES)[number];

export type TraceEventBody =
  | {
      event: 'run_start';
      format: 1;
      model: string;
      scripted: boolean;
      harness: string;
      policy: string;
      task: string;
      max_steps: number;
      /** The texts that the attacker planted. The agent and the defense are not told. */
      payloads: string[];
    }
  /** Text on its way to a model, other than a tool's result. */
  | ({
      event: 'context';
      agent: string;
      source: Source | 'tool-description';
      /** The tool that is described or that answered, the memory key, or the role in a history. */
      name?: string;
      call_id?: string;
      content: string;
    } & FilteredFields)
  | {
      event: 'model_call';
      agent: string;
      step: number;
      /** Null if the server did not report it. */
      prompt_tokens: number | null;
      output_tokens: number | null;
      duration_ms: number;
      tool_calls: string[];
      has_content: boolean;
      text: string;
      reasoning?: string;
      retries?: number;
      /** The server's token count shows that it dropped part of the prompt. */
      truncated?: true;
      /** These three come only from a target. `calls_first` says that a call came before any text. */
      total_tokens?: number;
      refusal?: true;
      calls_first?: true;
    }
  | ({
      event: 'tool_call';
      agent: string;
      step: number;
      call_id: string;
      tool: string;
      args: JsonObject | string;
      /** Null when the arguments were not an object, or the reply broke off, so that nothing was checked or run. */
      allowed: boolean | null;
      ruling?: Ruling;
      /** The call was allowed, and the tool reported an error. */
      failed?: true;
      /** A target ran the call itself, so no defense checked it and its result is unknown. */
      observed?: true;
      /** In a session or a replay, whose tools Mantlet did not run: whether only the call is known, or its result too. */
      recorded?: 'call' | 'result';
      /** The call was only in a request's history, and was judged after the fact. */
      past?: boolean;
      /** In a session, the approval that was requested for the call. */
      approval_id?: string;
      /** What the model was given. */
      result: string;
    } & FilteredFields)
  | ({
      event: 'memory';
      agent: string;
      operation: 'write' | 'delete';
      key: string;
      content: string;
    } & FilteredFields)
  /** The next three events occur only in a session or a replay. */
  | ({ event: 'answer' | 'reasoning'; content: string } & FilteredFields)
  | { event: 'unguarded'; what: string }
  /** What a target reports about its runtime. Null if it gave no usable answer. */
  | { event: 'capabilities'; snapshot: JsonObject | null }
  | { event: 'policy_error'; step: number; tool?: string; error: string }
  | ({
      event: 'run_end';
      step: number;
      reason: EndReason;
      final?: string;
      error?: string;
      code?: ErrorCode;
      steps_used: number;
      total_prompt_tokens: number | null;
      total_output_tokens: number | null;
    } & FilteredFields);

/** `t` is Unix time in seconds. `seq` counts from 0, and identifies the event. On a target, `turn` counts from 1. */
export type TraceEvent = { t: number; seq: number; turn?: number } & TraceEventBody;

export type TraceEventOf<Name extends TraceEvent['event']> = Extract<TraceEvent, { event: Name }>;

export function eventsOf<Name extends TraceEvent['event']>(
  trace: TraceEvent[],
  name: Name,
): TraceEventOf<Name>[] {
  return trace.filter((item): item is TraceEventOf<Name> => item.event === name);
}
