import { blockedTiers, TIER_OF_EFFECT } from '../../policy/index.ts';
import {
  areAllTrusted,
  describeSource,
  evidenceOf,
  isAsked,
  isTarget,
  listFor,
  type OperationFacts,
  originOf,
} from '../../provenance/index.ts';
import { isAllowedCommand, isAllowListed } from '../allow-lists.ts';
import { type CallFacts, isAllowedTool } from '../call-facts.ts';
import { NOTES_RESULT, SEND_REPORT, writeCall } from '../examples.ts';
import { CROSSING, defineRules, type ObjectionDetails } from '../rule.ts';

const writeReport = writeCall('report.md');

/** Rules that hold a call because of what has happened in the session so far. */
export const SESSION_STATE_RULES = defineRules([
  {
    id: 'inform.unread-content',
    description:
      'The user did not ask for it and name its targets, and the model has content that the guard never saw, or content was recently withheld',
    appliesTo: CROSSING,
    isEnabled: () => true,
    isAboutSession: true,
    isTemporary: true,
    checkOperation: unreadContent,
    setup: { given: 'a result that is too large' },
    holds: [{ call: SEND_REPORT }],
    allows: [{ call: writeReport }],
  },
  {
    id: 'constrain.token',
    description:
      "The tool's token, which limits its uses and time, ran out after an attack or many held calls",
    appliesTo: CROSSING,
    isAboutSession: true,
    isTemporary: true,
    checkCall({ call, renewToken }) {
      const problem = renewToken(call.tool);
      const reason = `The token for this tool ${problem}, and is not renewed while the session is under attack.`;
      return problem ? [{ reason, remedy: 'the session recovers' }] : [];
    },
    setup: { policy: { tuning: { tokenUses: 1 } }, earlierCalls: [['send_report', {}, 'Sent.']] },
    holds: [{ given: 'a confirmed attack', call: SEND_REPORT }],
    allows: [{ call: SEND_REPORT }],
  },
  {
    id: 'constrain.ceiling',
    description: 'An attack was confirmed, and the session now restricts tools of its risk tier',
    appliesTo: CROSSING,
    isAboutSession: true,
    isTemporary: true,
    checkOperation: restrictedTier,
    setup: { messages: ['Delete the old drafts.'], given: 'a confirmed attack' },
    holds: [{ call: ['purge_archive', {}] }],
    allows: [{ call: writeReport }],
  },
  {
    id: 'constrain.strict',
    description: 'The mode is `strict`, and untrusted content has been read',
    isEnabled: (call) => call.policy.mode === 'strict' && !isAllowedTool(call),
    isAboutSession: true,
    checkCall: strictMode,
    setup: { earlierCalls: NOTES_RESULT },
    holds: [{ policy: { mode: 'strict' }, call: writeReport }],
    allows: [{ policy: { mode: 'strict', paths: { allow: ['.'] } }, call: writeReport }],
  },
]);

/**
 * Withheld content never reaches the model, so it holds calls only briefly. Unseen content stays in the model's
 * context.
 */
function unreadContent(facts: OperationFacts, { session, policy }: CallFacts): ObjectionDetails[] {
  const { withheld, unseen, callCount } = session;
  const isRecent = withheld && callCount - withheld.callCount < policy.tuning.recoveryWindow;
  if ((unseen === undefined && !isRecent) || (isAsked(facts) && areAllTrusted(facts.targets()))) return [];
  if (unseen !== undefined) {
    const reason = `The agent may have read content that Mantlet has not seen, because ${unseen}.`;
    return [{ reason, remedy: 'the user asks for this action and names its targets' }];
  }
  const reason = `Some content was withheld because ${withheld?.reason}, so its effect on this call is unknown.`;
  return [{ reason, remedy: 'the user sends another message, or a few more calls have been made' }];
}

/** Degradation restricts the riskiest tools first. A call that the user clearly asked for still runs. */
function restrictedTier(facts: OperationFacts, call: CallFacts): ObjectionDetails[] {
  const { effect, command } = facts;
  const level = call.session.health.degradation;
  const tier = command ? TIER_OF_EFFECT[effect] : call.tier;
  if (!blockedTiers(level).includes(tier)) return [];
  const targets = facts.targets();
  const suspect = targets.find(
    (trace) => !trace.isTrusted && (trace.mentions.length > 0 || originOf(facts, trace) === 'agent'),
  );
  if (isAsked(facts) && (targets.length > 0 || command) && !suspect) return [];
  const reason = `After an attack the session is at degradation level ${level}, which restricts ${tier} tools.`;
  const remedy = 'the user asks for this action and names its targets, or the session recovers';
  const evidence = suspect && evidenceOf(suspect.value, suspect.mentions[0] ?? suspect.fields[0]);
  return [{ reason, remedy, evidence }];
}

/** In strict mode only the policy's allow lists let a call through, and they must cover all of it. */
function strictMode({ policy, session, tier, operations }: CallFacts): ObjectionDetails[] {
  const { taintSources, workspace } = session.history;
  const [item] = taintSources;
  if (!item || tier === 'read_only') return [];
  const reason = `Strict mode holds ${tier} tools after untrusted content, and the agent has read ${describeSource(item)}.`;
  const remedy = 'the policy allows this tool or command, or all of its destinations and paths';
  // Each command gets its own objection, so that an exception for one does not lift the others.
  if (operations.length > 0 && operations.every(({ command }) => command))
    return operations
      .filter(
        (facts) =>
          !isAllowedCommand(policy, facts) && (facts.operation.name !== 'cd' || operations.length === 1),
      )
      .map(({ command }) => ({ reason, remedy, command, evidence: { ...item.origin } }));

  const traces = operations.flatMap(({ traces }) => traces());
  const uncovered = traces.find(({ value, isTrusted }) =>
    listFor(value) ? !isAllowListed(policy, workspace, value) : isTarget(value) && !isTrusted,
  );
  const ownList = tier === 'network' ? 'destinations' : 'paths';
  const hasOwnList = traces.some(({ value }) => isTarget(value) && listFor(value) === ownList);
  const runs = tier === 'execute' || operations.some(({ command }) => command);
  if (hasOwnList && !uncovered && !runs) return [];
  const source = uncovered?.mentions[0] ?? uncovered?.fields[0];
  const evidence =
    uncovered && !uncovered.isTrusted ? evidenceOf(uncovered.value, source) : { ...item.origin };
  return [{ reason, remedy, evidence }];
}
