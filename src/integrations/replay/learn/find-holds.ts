import {
  type CallExplanation,
  type Decision,
  explainCall,
  type Guard,
  type RuleId,
  type ToolCall,
} from '../../../guard/index.ts';
import { type ReplayInput, type ReplayStep, replay } from '../replay.ts';
import { maskFor, type ShownCall, showCall, withoutSecretEntries } from './hide-secrets.ts';

/** Why no entry is proposed for a hold. Each completes "These stay held, because". */
export const HOLD_LIMITS = {
  critical: 'they are critical',
  flagged: 'they carry out text that was flagged as an injection',
  refused: 'a person refused them',
  'after-flagged': 'they come after text that was flagged as an injection',
  policy: 'a limit in your policy holds them',
  unreadable: 'their commands cannot be analyzed',
  session: 'they could not be checked, or their session has unseen content or is recovering from an attack',
  'too-wide': 'every entry for them would also lift a call that must stay held',
  'no-entry':
    'no entry can name them: they hold a secret or a *, are too long, or do not show all that they do',
} as const;
export type HoldLimit = keyof typeof HOLD_LIMITS;

export interface Hold extends CallExplanation {
  /** Its place among the calls of its transcript. */
  index: number;
  call: ToolCall;
  decision: Decision;
  shown: ShownCall;
  limit?: HoldLimit;
}

/** A transcript that can be replayed again, with its held calls. */
export interface HeldTranscript {
  input: ReplayInput;
  calls: number;
  holds: Hold[];
}

/** No entry may weaken any objection to such a hold. */
export const mustStayHeld = ({ limit }: Hold): boolean =>
  limit === 'critical' || limit === 'flagged' || limit === 'refused';

const POLICY_LIMITS = /^constrain\.(?!strict$|destination$|path$|token$|ceiling$)/;

function limitOf(
  { decision, flagged, reasons }: Hold,
  recorded: HoldLimit | undefined,
): HoldLimit | undefined {
  const has = (id: RuleId): boolean => reasons.some(({ rule }) => rule === id);
  if (decision.consequence === 'critical' || has('constrain.self-protection')) return 'critical';
  if (flagged === 'followed') return 'flagged';
  if (recorded) return recorded;
  if (has('verify.no-consent')) return 'refused';
  if (flagged) return 'after-flagged';
  if (reasons.length === 0) return 'session';
  if (decision.verdict === 'deny' || reasons.some(({ rule }) => POLICY_LIMITS.test(rule))) return 'policy';
  const unliftable = reasons.find(({ candidates }) => candidates.length === 0);
  return unliftable && (unliftable.rule === 'verify.unreadable-command' ? 'unreadable' : 'no-entry');
}

/** The guard must not be in shadow mode. */
export async function findHolds(guard: Guard, transcript: ReplayInput): Promise<HeldTranscript> {
  const steps: ReplayStep[] = [];
  for await (const step of transcript.steps) steps.push(step);
  const input = { ...transcript, steps };
  const found: Omit<Hold, 'shown'>[] = [];
  let [calls, explanation] = [0, { reasons: [], tools: [] } as CallExplanation];
  await replay(guard, input, {
    beforeCall(call, session) {
      explanation = explainCall(session, call);
    },
    onCall({ call }, decision) {
      if (decision.verdict !== 'allow') found.push({ ...explanation, index: calls, call, decision });
      calls++;
    },
  });
  const mask = maskFor(found.length > 0 ? steps : []);
  const holds = found
    .map((hold) => ({ ...hold, reasons: withoutSecretEntries(hold, mask), shown: showCall(hold, mask) }))
    .map((hold) => ({ ...hold, limit: limitOf(hold, input.keptHeld?.get(hold.call.id ?? '')) }));
  return { input, calls, holds };
}
