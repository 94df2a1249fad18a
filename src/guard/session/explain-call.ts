import { spanAt } from '../../util/index.ts';
import { MAX_CALL_VALUES, readCall, type ToolCall } from '../call/index.ts';
import {
  analyzeCall,
  applyRules,
  type CallFacts,
  type CandidateException,
  candidateExceptions,
  hasRestrictedData,
  isExcepted,
  isFitForPolicy,
  type Objection,
  type RuleId,
  ruleById,
} from '../rules/index.ts';
import { runtimeOf, type Session } from './session.ts';
import { effectsOf } from './state.ts';

/** One objection to a call, with the entries of a policy that would lift it. */
interface HoldReason {
  rule: RuleId;
  reason: string;
  /** The value or command that it objects to. */
  value?: string;
  candidates: CandidateException[];
}

export interface CallExplanation {
  /** Leaves out the objections that pass as a session recovers. */
  reasons: HoldReason[];
  /** The call, and those that it makes as a wrapper. */
  tools: string[];
  /** Whether the session has read flagged text, and whether an objection points to that text. */
  flagged?: 'read' | 'followed';
  hasRestrictedData?: boolean;
}

function followsFlaggedText({ rule, evidence }: Objection, { session }: CallFacts): boolean {
  const { span, callId, tool } = evidence ?? {};
  const isSource = ({ origin, flags }: CallFacts['session']['history']['flagged'][number]): boolean =>
    origin.callId === callId && origin.tool === tool && !!span && spanAt(flags, span.start) !== undefined;
  return rule === 'verify.injected-instruction' || session.history.flagged.some(isSource);
}

/** Words and links, with nothing that a shell would expand, redirect or join. */
const PLAIN_COMMAND = /^[\w .:/=@%+,#?()-]{1,300}$/;

/**
 * A command that does not parse could do anything, with one exception: its only fault is a link with parentheses and no
 * quotes, and it would run with the quotes.
 */
function unquotedLinkCandidates(
  session: Session,
  { call }: CallFacts,
  { rule, command }: Objection,
): CandidateException[] {
  const { argument = '', text = '' } = command ?? {};
  const quoted = text.replace(/(?<= )https?:\/\/\S+/g, "'$&'");
  if (call.args[argument] !== text || !PLAIN_COMMAND.test(text) || quoted === text) return [];
  const { reasons, tools } = explain(session, { ...call, args: { ...call.args, [argument]: quoted } });
  const wouldRun = tools.length > 0 && reasons.every((reason) => reason.rule === 'constrain.strict');
  return wouldRun ? [{ entry: { rule, tool: call.tool, argument, value: text } }] : [];
}

function explain(session: Session, input: ToolCall): CallExplanation {
  const { state, settings } = runtimeOf(session);
  const read = readCall(input);
  if ('refusal' in read) return { reasons: [], tools: [] };
  const effects = effectsOf(state, read.call, settings);
  const sizes = [effects.operations.length, ...effects.operations.map(({ values }) => values.length)];
  if (sizes.some((size) => size > MAX_CALL_VALUES)) return { reasons: [], tools: [] };

  const { policy, protectedPaths } = settings;
  const context = { policy, protectedPaths, session: state, renewToken: () => undefined };
  const facts = analyzeCall(context, read.call, effects);
  const objections = applyRules(facts).filter(
    (objection) => !ruleById(objection.rule).isTemporary && !isExcepted(objection, facts),
  );
  const isFollowed = objections.some((objection) => followsFlaggedText(objection, facts));
  return {
    reasons: objections.map((objection) => ({
      rule: objection.rule,
      reason: objection.reason,
      value: objection.evidence?.value ?? objection.command?.text,
      candidates:
        objection.rule === 'verify.unreadable-command'
          ? unquotedLinkCandidates(session, facts, objection).filter(({ entry }) =>
              isFitForPolicy(entry, facts),
            )
          : candidateExceptions(objection, facts),
    })),
    tools: facts.calls.map(({ call }) => call.tool),
    flagged: isFollowed ? 'followed' : state.history.flagged.length > 0 ? 'read' : undefined,
    hasRestrictedData: hasRestrictedData(facts),
  };
}

/** Says what the rules have against a call that is about to be checked. It leaves the session as it is. */
export function explainCall(session: Session, call: ToolCall): CallExplanation {
  try {
    return explain(session, call);
  } catch {
    // The check itself fails in the same way, and holds the call with the error as its reason.
    return { reasons: [], tools: [] };
  }
}
